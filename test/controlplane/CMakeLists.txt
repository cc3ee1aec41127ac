# SPDX-License-Identifier: Apache-2.0
keelson_test(controlplane LINK keelson::legacy keelson::storage_sqlite keelson_test_rest_client
             server_test_types)
target_sources(controlplane_test PRIVATE ../http/sockets.cc)
target_include_directories(controlplane_test PRIVATE "${PROJECT_SOURCE_DIR}/lib")

keelson_test(controlplane TOPIC parts LINK server_test_types keelson_test_rest_client)
if(TARGET keelson-apiserver)
  add_test(NAME controlplane_links_only
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/links-only" "$<TARGET_FILE:controlplane_parts_test>"
                   "$<TARGET_FILE:keelson-apiserver>")
endif()
