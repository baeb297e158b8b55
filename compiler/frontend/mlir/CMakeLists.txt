find_program(LLVM_CONFIG llvm-config-19 REQUIRED)
execute_process(COMMAND ${LLVM_CONFIG} --prefix
  OUTPUT_VARIABLE llvm OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(llvm ${llvm} PARENT_SCOPE)

# Relative paths keep the generated text, and so ccache's keys, the same in every checkout.
function(tablegen dialect output)
  add_custom_command(OUTPUT ${output} DEPENDS dialect/${dialect}.td
    COMMAND ${llvm}/bin/mlir-tblgen -I ${llvm}/include dialect/${dialect}.td -dialect=${dialect}
      ${ARGN} -o ${CMAKE_CURRENT_BINARY_DIR}/${output}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  target_sources(synapse_mlir PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${output})
endfunction()

synapse_library(mlir FOLDERS . dialect input kernel reference rewrite scalar tosa
  USES synapse_mapper synapse_nests)
foreach(dialect taskflow neura)
  foreach(kind dialect op typedef)
    tablegen(${dialect} ${dialect}_${kind}.h.inc -gen-${kind}-decls)
    tablegen(${dialect} ${dialect}_${kind}.cpp.inc -gen-${kind}-defs)
  endforeach()
endforeach()
target_include_directories(synapse_mlir SYSTEM PRIVATE ${llvm}/include ${CMAKE_CURRENT_BINARY_DIR})
# The time goes to libMLIR and ISL, and optimising their templates would double the build.
target_compile_options(synapse_mlir PRIVATE -O0)

# The C API's archives register every dialect and pass, which spares us their headers.
target_link_libraries(synapse_mlir PRIVATE
  ${llvm}/lib/libMLIRCAPIRegisterEverything.a ${llvm}/lib/libMLIRCAPIExecutionEngine.a
  ${llvm}/lib/libMLIR.so ${llvm}/lib/libLLVM.so)
# libLLVM exports its own, different isl_* symbols. Options precede libraries, so ours win.
list(JOIN ISL_LINK_LIBRARIES , isl)
target_link_options(synapse_mlir INTERFACE
  "LINKER:--push-state,--no-as-needed,${isl},--pop-state" "LINKER:-rpath,${llvm}/lib")
