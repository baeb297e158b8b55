synapse_test(rtl USES synapse_driver)
