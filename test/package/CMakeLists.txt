# SPDX-License-Identifier: Apache-2.0
if(KEELSON_INSTALL)
  add_test(NAME package
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run" installed "${PROJECT_BINARY_DIR}"
            "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}" "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS}")
endif()

add_test(NAME unpack COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/unpack-test")

# Never built: it puts the consumer's source in the compilation database, for the linter.
keelson_add_types(consumer_types consumer/gadget.proto ROOT consumer)
keelson_add_crd_types(lamp_types consumer/lamps.yaml)
add_library(consumer_lint OBJECT EXCLUDE_FROM_ALL consumer/main.cc)
target_link_libraries(consumer_lint PRIVATE consumer_types lamp_types keelson::controlplane)
