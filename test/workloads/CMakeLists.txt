# SPDX-License-Identifier: Apache-2.0
if(TARGET keelson-apiserver)
  add_test(NAME peer_workloads
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/compare" "$<TARGET_FILE:keelson-apiserver>")
  set_tests_properties(peer_workloads PROPERTIES ENVIRONMENT
                       "PYTHONPATH=${PROJECT_SOURCE_DIR}/test/cluster;PYTHONDONTWRITEBYTECODE=1")
endif()
