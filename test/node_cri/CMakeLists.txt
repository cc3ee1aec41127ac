# SPDX-License-Identifier: Apache-2.0
if(NOT TARGET keelson::node_cri)
  return()
endif()

set(lab "${CMAKE_CURRENT_SOURCE_DIR}/lab" run)
keelson_test(node_cri LAUNCHER ${lab})
add_test(NAME node_cri_systemd COMMAND ${lab} $<TARGET_FILE:node_cri_test> [systemd])
set_tests_properties(node_cri_systemd PROPERTIES ENVIRONMENT KEELSON_CRI_SYSTEMD=yes)

if(TARGET keelson-node)
  add_test(NAME node_cri_agent
           COMMAND ${lab} python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/agent.py"
                   $<TARGET_FILE:keelson-apiserver> $<TARGET_FILE:keelson-node>)
endif()
