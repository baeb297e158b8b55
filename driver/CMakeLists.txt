synapse_library(regress FOLDERS regress USES synapse_compiler synapse_sim)
synapse_library(driver FOLDERS . cli USES synapse_compiler synapse_regress
  $<TARGET_NAME_IF_EXISTS:synapse_mappings> $<TARGET_NAME_IF_EXISTS:synapse_sim>
  $<TARGET_NAME_IF_EXISTS:synapse_rtl> $<TARGET_NAME_IF_EXISTS:synapse_mlir>
  $<TARGET_NAME_IF_EXISTS:synapse_render> $<TARGET_NAME_IF_EXISTS:synapse_runtime>)
set_source_files_properties(cli/parser.cpp cli/doctor.cpp PROPERTIES
  COMPILE_DEFINITIONS SYNAPSE_VERSION="${PROJECT_VERSION}")
