# SPDX-License-Identifier: Apache-2.0
if(NOT TARGET keelson::testing)
  return()
endif()

keelson_add_types(gallery_types app.proto)

keelson_test(testing TOPIC simulate PCH api LINK gallery_types)

# These would take long under TSan, and only one of a run's threads runs at a time.
keelson_test(testing ONE_THREAD TOPIC gallery PCH api LINK gallery_types)
keelson_test(testing ONE_THREAD TOPIC builtin PCH api)

if(TARGET widget_controller AND TARGET database_operator)
  keelson_test(testing ONE_THREAD TOPIC examples PCH api LINK widget_controller database_operator)
  target_include_directories(testing_examples_test PRIVATE
                             "${PROJECT_SOURCE_DIR}/examples/widget-controller"
                             "${PROJECT_SOURCE_DIR}/examples/database-operator")
  add_test(NAME simulation_same_trace
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/same-trace" $<TARGET_FILE:testing_examples_test>)
endif()
