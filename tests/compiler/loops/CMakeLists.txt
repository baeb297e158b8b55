synapse_test(loops USES synapse_driver)
