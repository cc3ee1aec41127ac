# SPDX-License-Identifier: Apache-2.0
keelson_layer(storage_etcd PCH meta PUBLIC keelson::storage PRIVATE keelson::rpc
              NEEDS keelson::rpc keelson::rpc)
keelson_add_rpc_messages(keelson_storage_etcd)
