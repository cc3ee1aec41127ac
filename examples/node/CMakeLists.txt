# SPDX-License-Identifier: Apache-2.0
if(TARGET keelson::node_cri)
  add_executable(keelson-node main.cc)
  target_link_libraries(keelson-node PRIVATE keelson::node_cri absl::flags absl::flags_parse)
  keelson_configure(keelson-node PCH meta)
endif()
