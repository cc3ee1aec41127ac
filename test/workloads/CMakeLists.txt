# SPDX-License-Identifier: Apache-2.0
if(NOT TARGET keelson-apiserver)
  return()
endif()

foreach(script compare handover)
  add_test(NAME peer_workloads_${script}
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/${script}" "$<TARGET_FILE:keelson-apiserver>")
endforeach()
# It takes silence for rest, so it wants the machine to itself.
set_tests_properties(peer_workloads_compare PROPERTIES RUN_SERIAL ON)
