# SPDX-License-Identifier: Apache-2.0
keelson_layer(node_cri PCH meta COLD . PUBLIC keelson::node PRIVATE keelson::http keelson::rpc
              NEEDS keelson::rpc keelson::rpc)
keelson_add_rpc_messages(keelson_node_cri)
