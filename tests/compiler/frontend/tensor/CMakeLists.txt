synapse_test(tensor USES synapse_tensor)
