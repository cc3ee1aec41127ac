# SPDX-License-Identifier: Apache-2.0
if(NOT TARGET keelson::testing)
  return()
endif()

keelson_add_types(gallery_types app.proto)

# One thread runs at a time, and the scheduler is under TSan in testing_simulation.
keelson_test(testing ONE_THREAD TOPIC gallery PCH api LINK gallery_types)
keelson_test(testing ONE_THREAD TOPIC builtin PCH api)

if(TARGET widget_controller AND TARGET database_operator)
  keelson_test(testing ONE_THREAD TOPIC examples PCH api LINK widget_controller database_operator)
  target_include_directories(testing_examples_test PRIVATE
                             "${PROJECT_SOURCE_DIR}/examples/widget-controller"
                             "${PROJECT_SOURCE_DIR}/examples/database-operator")
endif()
