synapse_test(mapper USES synapse_mappings synapse_sim)
