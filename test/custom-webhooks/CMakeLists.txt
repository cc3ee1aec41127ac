# SPDX-License-Identifier: Apache-2.0
#
# The webhooks that a program serves. Some of these tests also run against a real cluster.
keelson_add_types(custom_webhooks_types pool.proto)
file(GLOB sources CONFIGURE_DEPENDS *.cc)
keelson_batch_sources(sources "${PROJECT_SOURCE_DIR}/test" custom_webhooks)
add_executable(custom_webhooks_test ${sources})
target_include_directories(custom_webhooks_test PRIVATE ..)
target_link_libraries(custom_webhooks_test PRIVATE keelson_test_main custom_webhooks_types
                      keelson::testing)
set_target_properties(custom_webhooks_test PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/bin")
keelson_configure(custom_webhooks_test PCH api_test)
add_test(NAME custom-webhooks COMMAND custom_webhooks_test)
add_dependencies(threaded_tests custom_webhooks_test)
set_tests_properties(custom-webhooks PROPERTIES LABELS threaded)
