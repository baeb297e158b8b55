# This folder also builds alone, and needs only a C++20 compiler: cmake -S runtime/cuda -B build/cuda
cmake_minimum_required(VERSION 3.25)
project(SynapseCuda LANGUAGES CXX)

add_library(synapse_cuda STATIC module.cpp)
target_compile_features(synapse_cuda PUBLIC cxx_std_20)
target_compile_options(synapse_cuda PRIVATE -Wall -Wextra)
target_include_directories(synapse_cuda PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/../..>)
target_link_libraries(synapse_cuda PRIVATE ${CMAKE_DL_LIBS})
