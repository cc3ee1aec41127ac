# SPDX-License-Identifier: Apache-2.0
if(TARGET keelson-apiserver AND TARGET keelson::storage_etcd)
  foreach(script failover several_servers late_etcd shared_etcd one_leader troubled_etcd
                 encrypted_etcd etcd_permissions)
    add_test(NAME cluster_${script}
             COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/${script}.py"
                     "$<TARGET_FILE:keelson-apiserver>")
  endforeach()
endif()
if(TARGET keelson-apiserver)
  add_test(NAME cluster_real_endpoints
           COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/real_endpoints.py"
                   "$<TARGET_FILE:keelson-apiserver>")
endif()
