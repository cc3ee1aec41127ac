# SPDX-License-Identifier: Apache-2.0
#
# What keelson_add_crd_types runs.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
keelson_batch_sources(sources "${PROJECT_SOURCE_DIR}/cmake" crd_types)
add_executable(keelson_crd_types ${sources})
add_executable(keelson::crd_types ALIAS keelson_crd_types)
set_target_properties(keelson_crd_types PROPERTIES
                      OUTPUT_NAME keelson-crd-types EXPORT_NAME crd_types)
if(NOT KEELSON_INSTALL)
  set_target_properties(keelson_crd_types PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
target_include_directories(keelson_crd_types PRIVATE "${PROJECT_SOURCE_DIR}/lib")
target_link_libraries(keelson_crd_types PRIVATE keelson::base)
target_compile_options(keelson_crd_types PRIVATE ${KEELSON_COLD_OPTIONS})
keelson_configure(keelson_crd_types)
