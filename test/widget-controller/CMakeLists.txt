# SPDX-License-Identifier: Apache-2.0
if(NOT TARGET keelson-widget-controller)
  return()
endif()

add_executable(widget_controller_test
               "${PROJECT_SOURCE_DIR}/examples/widget-controller/widget_controller_test.cc")
target_include_directories(widget_controller_test PRIVATE ..)
target_link_libraries(widget_controller_test PRIVATE keelson_test_main widget_controller
                      keelson::testing)
set_target_properties(widget_controller_test PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/bin")
keelson_configure(widget_controller_test PCH meta_test)
add_test(NAME widget-controller COMMAND widget_controller_test)

add_test(NAME widget-controller-program
         COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/program-test" $<TARGET_FILE:keelson-widget-controller>
                 $<TARGET_FILE:keelson-apiserver>)
