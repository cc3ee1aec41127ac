# SPDX-License-Identifier: Apache-2.0
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples")
include_directories(.)

file(GLOB examples CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(example IN LISTS examples)
  cmake_path(GET example PARENT_PATH directory)
  add_subdirectory("${directory}")
endforeach()
