# SPDX-License-Identifier: Apache-2.0
keelson_test(aggregated LINK keelson::controlplane server_test_types keelson_test_rest_client)
if(TARGET keelson-fleet-apiserver AND TARGET keelson-apiserver)
  add_test(NAME peer_fleet COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/fleet.py"
                                   "$<TARGET_FILE:keelson-apiserver>")
  set_tests_properties(peer_fleet PROPERTIES
                       ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/test/cluster")
endif()
