synapse_test(driver USES synapse_driver)
