include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Synapse)
write_basic_package_version_file(SynapseConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT SynapseTargets NAMESPACE Synapse:: DESTINATION ${package_folder})
install(FILES cmake/SynapseConfig.cmake cmake/Dependencies.cmake
  ${PROJECT_BINARY_DIR}/SynapseConfigVersion.cmake DESTINATION ${package_folder})
install(DIRECTORY ${layers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/synapse FILES_MATCHING PATTERN *.h)
