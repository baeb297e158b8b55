synapse_library(c FOLDERS . USES synapse_mlir)
synapse_embed(synapse_c native_sources native/*.c)
target_include_directories(synapse_c SYSTEM PRIVATE ${llvm}/include)
# The time goes to LLVM itself.
target_compile_options(synapse_c PRIVATE -O0)
target_link_libraries(synapse_c PRIVATE ${llvm}/lib/libclang.so ${llvm}/lib/libLLVM.so)
