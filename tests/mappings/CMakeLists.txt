synapse_test(mappings USES synapse_mappings synapse_sim)
