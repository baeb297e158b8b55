find_package(GTest REQUIRED CONFIG)

# Each folder with a CMakeLists.txt is one test program. They run from the repository's root.
file(GLOB_RECURSE suites CONFIGURE_DEPENDS */CMakeLists.txt)
# install/ is a project of its own, which a Python test builds against an installed copy.
list(REMOVE_ITEM suites ${CMAKE_CURRENT_LIST_FILE} ${CMAKE_CURRENT_LIST_DIR}/install/CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
