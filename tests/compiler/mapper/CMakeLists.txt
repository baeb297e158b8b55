synapse_test(mapper USES synapse_compat synapse_sim)
