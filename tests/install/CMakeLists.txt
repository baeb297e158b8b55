cmake_minimum_required(VERSION 3.25)
project(SynapseUser LANGUAGES C CXX)

find_package(Synapse 0.1 REQUIRED)
add_executable(user main.cpp)
target_link_libraries(user PRIVATE Synapse::driver)
