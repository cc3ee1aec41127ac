# SPDX-License-Identifier: Apache-2.0
add_executable(keelson-apiserver main.cc storage_flag.cc)
target_link_libraries(keelson-apiserver PRIVATE keelson::controlplane keelson::storage_sqlite
                      absl::flags absl::flags_parse)
keelson_configure(keelson-apiserver PCH meta)
