add_subdirectory(cuda)
set_target_properties(synapse_cuda PROPERTIES EXPORT_NAME cuda)
install(TARGETS synapse_cuda EXPORT SynapseTargets)

synapse_library(runtime FOLDERS . USES synapse_source_backend synapse_cuda ${CMAKE_DL_LIBS})
