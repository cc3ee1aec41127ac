# SPDX-License-Identifier: Apache-2.0
if(TARGET keelson::node_cri)
  add_executable(keelson-node main.cc api_flags.cc)
  target_link_libraries(keelson-node PRIVATE keelson::node_cri absl::flags absl::flags_parse)
  keelson_configure(keelson-node PCH meta)
endif()

add_executable(keelson-node-keys keys.cc)
target_link_libraries(keelson-node-keys PRIVATE keelson::http absl::flags absl::flags_parse)
keelson_configure(keelson-node-keys)
