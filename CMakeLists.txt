cmake_minimum_required(VERSION 3.25)
project(Synapse VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(SYNAPSE_PYTHON "Build the Python module" OFF)
option(SYNAPSE_TESTS "Build the C++ tests" OFF)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

# scripts/synapse builds only the Python module, so an install first builds what else it copies.
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND [[${CMAKE_COMMAND}]]
  --build [[${PROJECT_BINARY_DIR}]] --parallel ${cores} --target installable)")

foreach(layer support arch compiler mappings rtl sim runtime driver compat)
  add_subdirectory(${layer})
endforeach()
include(cmake/Install.cmake)

if(SYNAPSE_PYTHON)
  add_subdirectory(python)
endif()

if(SYNAPSE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
