synapse_library(regress FOLDERS regress USES synapse_mapper synapse_sim)
synapse_library(driver FOLDERS . cli regress/suite
  USES synapse_regress synapse_pipeline synapse_mappings synapse_mlir synapse_c synapse_tensor synapse_sim synapse_rtl synapse_runtime)
synapse_embed(synapse_driver suites regress/suite/*.yaml)
synapse_unit(synapse_driver commands OPTIONS -O0 SOURCES cli/*.cpp regress/suite/*.cpp)
target_compile_definitions(synapse_driver PRIVATE SYNAPSE_VERSION="${PROJECT_VERSION}")

add_executable(synapse native/main.cpp)
synapse_link_driver(synapse)
install(TARGETS synapse)
synapse_embed(synapse_driver energy_table energy_table.yaml)
