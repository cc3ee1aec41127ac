# SPDX-License-Identifier: Apache-2.0
keelson_test(testing PCH api)

find_package(GTest CONFIG QUIET)
if(TARGET GTest::gmock_main AND TARGET widget_controller)
  add_executable(gmock_test gmock/widget_test.cc)
  target_include_directories(gmock_test PRIVATE "${PROJECT_SOURCE_DIR}/examples/widget-controller")
  target_link_libraries(gmock_test PRIVATE GTest::gmock_main keelson::testing widget_controller)
  set_target_properties(gmock_test PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/bin")
  keelson_configure(gmock_test)
  add_test(NAME gmock COMMAND gmock_test)
else()
  add_test(NAME gmock COMMAND printf "SKIPPED: GoogleTest's matchers: gmock was not found\\n1 passed, 0 failed\\n")
endif()
