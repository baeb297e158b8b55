synapse_library(driver FOLDERS . cli USES synapse_compiler
  $<TARGET_NAME_IF_EXISTS:synapse_mappings> $<TARGET_NAME_IF_EXISTS:synapse_sim>
  $<TARGET_NAME_IF_EXISTS:synapse_rtl> $<TARGET_NAME_IF_EXISTS:synapse_mlir>
  $<TARGET_NAME_IF_EXISTS:synapse_render> $<TARGET_NAME_IF_EXISTS:synapse_runtime>)
