# SPDX-License-Identifier: Apache-2.0
keelson_test(api ONE_THREAD PCH api)
if(TARGET keelson-convert)
  add_test(NAME convert
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/convert-test" $<TARGET_FILE:keelson-convert>)
endif()
