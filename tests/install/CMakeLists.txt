cmake_minimum_required(VERSION 3.25)
project(SynapseUser LANGUAGES C CXX)

find_package(Synapse 0.1 REQUIRED)
add_executable(user main.cpp)
target_link_libraries(user PRIVATE Synapse::driver)

add_executable(low_layer low_layer.cpp)
target_link_libraries(low_layer PRIVATE Synapse::sim)

add_library(released OBJECT released/calls.cpp)
target_compile_options(released PRIVATE -ffunction-sections -fdata-sections)
target_link_libraries(released PRIVATE Synapse::driver)

# The linker drops the other targets' functions, so each target must supply its own.
foreach(target arch compiler mlir mappings rtl sim runtime regress driver)
  add_executable(uses_${target} $<TARGET_OBJECTS:released>)
  target_link_options(uses_${target} PRIVATE LINKER:--gc-sections,--require-defined=use_${target})
  # Merely including SystemC's header needs its library.
  target_link_libraries(uses_${target} PRIVATE Synapse::${target} PkgConfig::SYSTEMC)
endforeach()
