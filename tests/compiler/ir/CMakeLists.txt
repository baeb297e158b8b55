synapse_test(ir USES synapse_schedule)
