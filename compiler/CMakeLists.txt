# A target may use only what it names. The tests link each one alone, which holds it to that.
synapse_library(ir FOLDERS ir ir/interpreter ir/isl
  USES synapse_support nlohmann_json::nlohmann_json PkgConfig::ISL)
synapse_library(schedule FOLDERS schedule USES synapse_ir)
synapse_library(tilearray FOLDERS tilearray USES synapse_arch synapse_ir)
synapse_library(mapper FOLDERS mapper USES synapse_tilearray)
synapse_library(nests FOLDERS schedule/nests schedule/reorder USES synapse_schedule synapse_tilearray)
synapse_library(passes FOLDERS passes passes/expansion passes/flatten USES synapse_mapper synapse_nests)
synapse_library(lowering FOLDERS tilearray/lowering USES synapse_nests)
synapse_library(array_backend FOLDERS backend/array USES synapse_mapper synapse_schedule)
synapse_library(source_backend FOLDERS backend/source USES synapse_schedule)
synapse_library(search FOLDERS schedule/search schedule/grid USES synapse_lowering synapse_array_backend)
synapse_library(pipeline FOLDERS . USES synapse_passes synapse_search)
synapse_library(tensor FOLDERS frontend/tensor USES synapse_source_backend)
add_subdirectory(frontend/mlir)
add_subdirectory(frontend/c)

target_link_libraries(synapse_mapper PRIVATE ${CADICAL_LIBRARY})
synapse_unit(synapse_ir loops OPTIONS -O3 -fno-trapping-math ${SYNAPSE_INLINE} SOURCES
  ir/interpreter/errors.cpp ir/interpreter/lanes.cpp ir/interpreter/runner.cpp ir/variation.cpp)
# Their time goes to ISL.
target_compile_options(synapse_source_backend PRIVATE -O0)
target_compile_options(synapse_tensor PRIVATE -O0)
