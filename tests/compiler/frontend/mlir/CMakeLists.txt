synapse_test(mlir USES synapse_mlir)
