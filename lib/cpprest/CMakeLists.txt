# SPDX-License-Identifier: Apache-2.0
if(KEELSON_CPPREST)
  keelson_layer(cpprest PUBLIC keelson::http keelson_cpprestsdk NEEDS cpprestsdk keelson_cpprestsdk)
endif()
if(TARGET keelson_cpprest)
  # Its macro U() breaks other libraries' templates.
  target_compile_definitions(keelson_cpprest PRIVATE _TURN_OFF_PLATFORM_STRING)
endif()
