# SPDX-License-Identifier: Apache-2.0
keelson_add_types(custom_apiserver_types backup.proto backup_v1beta1.proto)
add_executable(keelson-custom-apiserver main.cc)
target_link_libraries(keelson-custom-apiserver PRIVATE custom_apiserver_types keelson::server
                      absl::flags absl::flags_parse)
keelson_configure(keelson-custom-apiserver PCH meta)
