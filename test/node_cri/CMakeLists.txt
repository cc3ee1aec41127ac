# SPDX-License-Identifier: Apache-2.0
if(NOT TARGET keelson::node_cri)
  return()
endif()

set(lab "${CMAKE_CURRENT_SOURCE_DIR}/lab" run)
keelson_test(node_cri LAUNCHER ${lab})

if(TARGET keelson-node)
  add_test(NAME node_cri_agent
           COMMAND ${lab} python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/agent.py"
                   $<TARGET_FILE:keelson-apiserver> $<TARGET_FILE:keelson-node>)
endif()
