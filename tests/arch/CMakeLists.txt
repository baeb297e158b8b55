synapse_test(arch USES synapse_arch)
