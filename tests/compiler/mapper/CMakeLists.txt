synapse_test(mapper USES synapse_compiler)
