# SPDX-License-Identifier: Apache-2.0
if(NOT TARGET keelson_cpprestsdk)
  message(STATUS "cpprestsdk was not found, so there will be no keelson::cpprest")
  return()
endif()
keelson_layer(cpprest PUBLIC keelson::http keelson_cpprestsdk)
# Its macro U() breaks other libraries' templates.
target_compile_definitions(keelson_cpprest PRIVATE _TURN_OFF_PLATFORM_STRING)
