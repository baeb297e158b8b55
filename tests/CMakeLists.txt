find_package(GTest REQUIRED CONFIG)

# Each folder with a CMakeLists.txt is one test program. They run from the repository's root.
file(GLOB_RECURSE suites CONFIGURE_DEPENDS */CMakeLists.txt)
# install/ is a project of its own, which a Python test builds against an installed copy.
list(REMOVE_ITEM suites ${CMAKE_CURRENT_LIST_FILE} ${CMAKE_CURRENT_LIST_DIR}/install/CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

# A static library may call anything. Linked whole, with only what it names, it fails to build as
# soon as it calls into a layer above it.
get_property(libraries GLOBAL PROPERTY SYNAPSE_LIBRARIES)
add_library(empty_main OBJECT layers/main.cpp)
foreach(library ${libraries})
  add_executable(${library}_alone $<TARGET_OBJECTS:empty_main>)
  target_link_libraries(${library}_alone PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,${library}>")
endforeach()
