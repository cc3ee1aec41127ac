# SPDX-License-Identifier: Apache-2.0
keelson_add_types(server_test_types gizmo.proto old_gizmo.proto)
keelson_test(server LINK server_test_types keelson_test_rest_client)
if(TARGET keelson-custom-apiserver)
  add_test(NAME custom-apiserver COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/custom-apiserver-test"
                                         $<TARGET_FILE:keelson-custom-apiserver>)
endif()
