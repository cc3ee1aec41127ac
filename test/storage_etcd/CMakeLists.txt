# SPDX-License-Identifier: Apache-2.0
if(TARGET keelson::storage_etcd)
  keelson_test(storage_etcd LINK keelson::http keelson::testing)
endif()
