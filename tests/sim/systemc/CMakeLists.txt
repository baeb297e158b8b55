synapse_test(systemc USES synapse_sim)
