# SPDX-License-Identifier: Apache-2.0
if(NOT TARGET keelson::node_cri)
  return()
endif()

set(lab "${CMAKE_CURRENT_SOURCE_DIR}/lab" run)
keelson_test(node_cri LAUNCHER ${lab})
