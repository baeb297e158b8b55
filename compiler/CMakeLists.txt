synapse_library(compiler FOLDERS ir ir/interpreter poly render tensor tilearray mapper loops codegen USES synapse_arch PkgConfig::ISL)
target_link_libraries(synapse_compiler PRIVATE ${CADICAL_LIBRARY})
set_source_files_properties(ir/interpreter/lanes.cpp ir/interpreter/runner.cpp
  PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
add_subdirectory(mlir)
