# SPDX-License-Identifier: Apache-2.0
keelson_test(api PCH api)
target_include_directories(api_test PRIVATE "${PROJECT_SOURCE_DIR}/lib")
if(TARGET keelson-convert)
  add_test(NAME convert
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/convert-test" $<TARGET_FILE:keelson-convert>)
endif()
