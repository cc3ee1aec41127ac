# SPDX-License-Identifier: Apache-2.0
if(TARGET keelson-apiserver AND TARGET keelson::storage_etcd)
  keelson_server_scripts(cluster failover several_servers late_etcd shared_etcd one_leader
                         troubled_etcd encrypted_etcd etcd_permissions shared_tokens shared_quota
                         rolling_restart histories sealed_etcd)
endif()
if(TARGET keelson-apiserver)
  keelson_server_scripts(cluster real_endpoints real_scheduler real_binder real_audit)
endif()
