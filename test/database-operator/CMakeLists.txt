# SPDX-License-Identifier: Apache-2.0
if(NOT TARGET keelson-database-operator OR CMAKE_CROSSCOMPILING)
  return()
endif()

set(example "${PROJECT_SOURCE_DIR}/examples/database-operator")
set(deploy "${PROJECT_BINARY_DIR}/examples/database-operator/deploy")
add_executable(database_operator_test database_operator_test.cc)
target_include_directories(database_operator_test PRIVATE .. "${example}")
target_link_libraries(database_operator_test PRIVATE keelson_test_main database_operator
                      keelson::testing)
set_target_properties(database_operator_test PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/bin")
keelson_configure(database_operator_test PCH api_test)
add_dependencies(database_operator_test keelson-database-operator)
add_dependencies(threaded_tests database_operator_test)
add_test(NAME database-operator COMMAND database_operator_test WORKING_DIRECTORY "${deploy}/..")
set_tests_properties(database-operator PROPERTIES LABELS threaded)

add_test(NAME peer_database_operator
         COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/on-kubernetes" $<TARGET_FILE:keelson-database-operator>
                 $<TARGET_FILE:database_operator_test> "${deploy}")
