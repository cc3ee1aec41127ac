# SPDX-License-Identifier: Apache-2.0
keelson_layer(cel PCH meta PUBLIC keelson::runtime PRIVATE PkgConfig::keelson_re2)

# What keelson_add_types runs in place of keelson-check-types, for files that have rules.
add_executable(keelson_check_rules "${PROJECT_SOURCE_DIR}/cmake/check_types.cc")
add_executable(keelson::check_rules ALIAS keelson_check_rules)
set_target_properties(keelson_check_rules PROPERTIES
                      OUTPUT_NAME keelson-check-rules EXPORT_NAME check_rules)
target_link_libraries(keelson_check_rules PRIVATE keelson::cel)
target_compile_definitions(keelson_check_rules PRIVATE KEELSON_CHECK_RULES)
keelson_configure(keelson_check_rules)
if(KEELSON_INSTALL)
  install(TARGETS keelson_check_rules EXPORT keelson
          DESTINATION "${CMAKE_INSTALL_LIBEXECDIR}/keelson")
else()
  set_target_properties(keelson_check_rules PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
