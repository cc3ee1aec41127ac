# SPDX-License-Identifier: Apache-2.0
add_test(NAME snippets
         COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/snippets.py" "${PROJECT_SOURCE_DIR}")
add_test(NAME snippets-check COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/snippets_test.py")

# The pages use the examples' kinds, the old versions and SQLite.
if(NOT KEELSON_BUILD_EXAMPLES OR NOT KEELSON_LEGACY OR NOT TARGET keelson::storage_sqlite)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cc)
keelson_batch_sources(sources "${PROJECT_SOURCE_DIR}/test" docs)
add_executable(docs_test ${sources})
target_include_directories(docs_test PRIVATE ..)
target_link_libraries(docs_test PRIVATE keelson_test_main keelson_test_rest_client
                      custom_apiserver_types widget_controller_types keelson::legacy keelson::proxy
                      keelson::storage_sqlite keelson::testing)
if(TARGET keelson::cpprest)
  target_sources(docs_test PRIVATE cpprest/client.cc)
  target_link_libraries(docs_test PRIVATE keelson::cpprest)
endif()
set_target_properties(docs_test PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/bin")
keelson_configure(docs_test PCH api_test)
add_test(NAME docs COMMAND docs_test)
