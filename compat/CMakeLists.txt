# What release 0.1.0 offered and the product no longer needs. The product never links it.
file(GLOB unsorted CONFIGURE_DEPENDS *.cpp)
list(FILTER unsorted EXCLUDE REGEX "/aliases.cpp$")

# compat_library(NAME FOLDERS library...) takes the sources that include a header from those folders,
# directly or through their own header. So a program that links only the model never loads MLIR.
function(compat_library name folders)
  set(sources aliases.cpp)
  foreach(source ${unsorted})
    cmake_path(REPLACE_EXTENSION source h OUTPUT_VARIABLE header)
    file(GLOB files ${source} ${header})
    foreach(file ${files})
      file(STRINGS ${file} found REGEX "^#include \"(${folders})/")
      if(found AND source IN_LIST unsorted)
        list(APPEND sources ${source})
        list(REMOVE_ITEM unsorted ${source})
      endif()
    endforeach()
  endforeach()
  synapse_library(${name} SOURCES ${sources} USES ${ARGN})
  set(unsorted ${unsorted} PARENT_SCOPE)
endfunction()

compat_library(compat_driver "driver|runtime" synapse_driver synapse_compat synapse_compat_sim)
compat_library(compat "compiler|mappings"
  synapse_pipeline synapse_mappings synapse_mlir synapse_tensor synapse_compat_arch)
compat_library(compat_sim "sim" synapse_sim synapse_compat_arch)
compat_library(compat_arch "[a-z]+" synapse_rtl)

# public_target(NAME library...) makes Synapse::NAME, which users link.
function(public_target name)
  add_library(public_${name} INTERFACE)
  target_link_libraries(public_${name} INTERFACE ${ARGN})
  set_target_properties(public_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS public_${name} EXPORT SynapseTargets)
endfunction()

public_target(arch synapse_compat_arch)
public_target(rtl synapse_compat_arch)
public_target(sim synapse_compat_sim)
public_target(compiler synapse_compat)
public_target(mappings synapse_compat)
public_target(mlir synapse_compat)
public_target(runtime synapse_runtime synapse_compat)
public_target(regress synapse_regress synapse_compat synapse_compat_sim)
public_target(driver synapse_compat_driver)
