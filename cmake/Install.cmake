include(CMakePackageConfigHelpers)

get_property(libraries GLOBAL PROPERTY SYNAPSE_LIBRARIES)
add_custom_target(installable)
add_dependencies(installable synapse ${libraries})

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Synapse)
write_basic_package_version_file(SynapseConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT SynapseTargets NAMESPACE Synapse:: DESTINATION ${package_folder})
install(FILES cmake/SynapseConfig.cmake cmake/Dependencies.cmake
  ${PROJECT_BINARY_DIR}/SynapseConfigVersion.cmake DESTINATION ${package_folder})
install(CODE "set(sources [[${PROJECT_SOURCE_DIR}]])
  set(destination [[${CMAKE_INSTALL_INCLUDEDIR}/synapse]])")
install(SCRIPT cmake/InstallHeaders.cmake)
