cmake_minimum_required(VERSION 3.25)
project(SynapsePlatform LANGUAGES C CXX)

find_package(Synapse 0.1 REQUIRED)
add_executable(platform main.cpp)
# Synapse::sim alone has the model. The driver is here to compile the kernel.
target_link_libraries(platform PRIVATE Synapse::driver)
