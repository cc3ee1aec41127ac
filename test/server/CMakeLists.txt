# SPDX-License-Identifier: Apache-2.0
keelson_add_types(server_test_types gizmo.proto old_gizmo.proto)
keelson_test(server LINK server_test_types keelson_test_rest_client)
if(TARGET keelson-custom-apiserver)
  add_test(NAME custom-apiserver COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/custom-apiserver-test"
                                         $<TARGET_FILE:keelson-custom-apiserver>)
endif()

keelson_add_types(kiln_types declared/kiln.proto declared/kiln_parts.proto declared/old_kiln.proto
                  ROOT ..)
target_link_libraries(kiln_types PUBLIC keelson::api)
keelson_add_types(wheel_types declared/wheel.proto ROOT ..
                  CRD ../bin/wheels.yaml CONVERSION_SERVICE pottery/operator:9443
                  ANNOTATIONS cert-manager.io/inject-ca-from=pottery/webhook)
keelson_test(server TOPIC declared PCH api LINK kiln_types wheel_types keelson::controlplane
             keelson::controller keelson_test_rest_client)
add_test(NAME custom_declared COMMAND server_declared_test [real])
