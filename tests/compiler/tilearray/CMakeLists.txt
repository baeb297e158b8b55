synapse_test(tilearray USES synapse_tilearray)
