# SPDX-License-Identifier: Apache-2.0
if(TARGET keelson::rpc)
  keelson_layer(node_cri PCH meta PUBLIC keelson::node PRIVATE keelson::http keelson::rpc)
  keelson_add_rpc_messages(keelson_node_cri)
endif()
