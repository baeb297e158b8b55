# Most of the code runs for milliseconds, and -O1 builds it much sooner. Hot code asks for more.
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # This inlining and the collecting of garbage would each take a twentieth of GCC's time.
  string(APPEND CMAKE_CXX_FLAGS_RELEASE
    " -fno-inline-functions-called-once --param=ggc-min-heapsize=1000000")
  set(SYNAPSE_INLINE -finline-functions-called-once)
endif()

set(SYNAPSE_APART "^$" CACHE STRING "Sources to compile one by one, as a regular expression")

# Compiles the target as one unit. Most of a source's time goes to the headers and templates of ISL,
# MLIR and the standard library, which the compiler and clang-tidy then work through once.
function(synapse_unify target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  target_compile_options(${target} PRIVATE -ffile-prefix-map=${PROJECT_SOURCE_DIR}/= -pipe)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources EXCLUDE REGEX "${SYNAPSE_APART}")
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${target})
endfunction()

# synapse_unit(TARGET NAME OPTIONS option... SOURCES pattern...) moves sources to a unit of their own.
function(synapse_unit target name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "OPTIONS;SOURCES")
  file(GLOB sources CONFIGURE_DEPENDS ${arg_SOURCES})
  set_source_files_properties(${sources} PROPERTIES HEADER_FILE_ONLY ON)
  list(TRANSFORM sources REPLACE "(.+)" "#include \"\\1\"  // NOLINT(bugprone-suspicious-include)\n")
  list(JOIN sources "" text)
  set(unit ${CMAKE_CURRENT_BINARY_DIR}/${target}_${name}.cpp)
  file(CONFIGURE OUTPUT ${unit} CONTENT "@text@" @ONLY)
  target_sources(${target} PRIVATE ${unit})
  set_source_files_properties(${unit} PROPERTIES COMPILE_OPTIONS "${arg_OPTIONS}")
endfunction()

# synapse_library(NAME FOLDERS sub... SOURCES file... USES target...) makes synapse_NAME.
function(synapse_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;SOURCES;USES")
  list(TRANSFORM arg_FOLDERS APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns} ${arg_SOURCES})
  add_library(synapse_${name} STATIC ${sources})
  synapse_unify(synapse_${name})
  target_include_directories(synapse_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/synapse>)
  target_compile_features(synapse_${name} PUBLIC cxx_std_20)
  # A fused multiply-add rounds once, and the hardware rounds twice.
  target_compile_options(synapse_${name} PRIVATE
    -Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)
  target_link_libraries(synapse_${name} PUBLIC ${arg_USES})
  # Users link the targets of compat/CMakeLists.txt, which stay when these are split or renamed.
  set_target_properties(synapse_${name} PROPERTIES EXPORT_NAME inner_${name})
  set_property(GLOBAL APPEND PROPERTY SYNAPSE_LIBRARIES synapse_${name})
  install(TARGETS synapse_${name} EXPORT SynapseTargets)
endfunction()

# Links the target to the product. The linker keeps the first copy of each template that it meets,
# which must not be one from -O0; and options precede the target's own objects.
function(synapse_link_driver target)
  set(hot sim mapper tilearray arch search array_backend ir schedule nests lowering passes support driver)
  list(TRANSFORM hot REPLACE "(.+)" "$<TARGET_FILE:synapse_\\1>")
  target_link_options(${target} PRIVATE LINKER:--whole-archive ${hot} LINKER:--no-whole-archive)
  target_link_libraries(${target} PRIVATE synapse_driver)
endfunction()

# synapse_test(NAME USES target...) makes NAME_test from the sources in the current folder.
function(synapse_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_test ${sources})
  synapse_unify(${name}_test)
  target_compile_options(${name}_test PRIVATE -O0 -Wall -ffp-contract=off)
  target_link_libraries(${name}_test PRIVATE ${arg_USES} GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

# synapse_embed(TARGET NAME pattern...) lets the target #include "NAME.inc", which holds the files'
# names and text, so that an installed copy needs no data files.
function(synapse_embed target name)
  file(GLOB inputs CONFIGURE_DEPENDS ${ARGN})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${inputs})
  set(initialisers "")
  foreach(input ${inputs})
    cmake_path(GET input FILENAME file_name)
    file(READ ${input} text)
    string(APPEND initialisers "{\"${file_name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT embedded/${name}.inc CONTENT "@initialisers@" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
endfunction()
