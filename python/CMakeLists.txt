find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m pybind11 --cmakedir
  OUTPUT_VARIABLE pybind11_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(pybind11 REQUIRED CONFIG)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
pybind11_add_module(_core NO_EXTRAS ${sources})
synapse_unify(_core)
target_compile_options(_core PRIVATE -O0 -Wall -Wextra -Wno-missing-field-initializers)
target_compile_definitions(_core PRIVATE SYNAPSE_VERSION="${PROJECT_VERSION}")
synapse_link_driver(_core)
# Otherwise every call from one of our functions to another would go through a table.
target_link_options(_core PRIVATE LINKER:-Bsymbolic-functions)

# Beside the sources too, where the type checker finds it.
set(isl_classes ${CMAKE_CURRENT_SOURCE_DIR}/synapse/isl/_generated.py)
add_custom_command(OUTPUT ${isl_classes} DEPENDS generate_isl.py
  COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/generate_isl.py ${isl_classes}
          ${CMAKE_C_COMPILER} ${ISL_INCLUDE_DIRS})
add_custom_target(isl_classes DEPENDS ${isl_classes})
add_dependencies(_core isl_classes)

if(SKBUILD)
  install(FILES ${isl_classes} DESTINATION synapse/isl COMPONENT python)
  install(TARGETS _core DESTINATION synapse COMPONENT python)
else()
  # Beside the sources, so that a checkout's python/ folder is the package.
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/synapse)
endif()
