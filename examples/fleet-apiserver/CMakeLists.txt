# SPDX-License-Identifier: Apache-2.0
keelson_add_types(fleet_types fleet.proto)
add_executable(keelson-fleet-apiserver main.cc)
target_link_libraries(keelson-fleet-apiserver PRIVATE fleet_types storage_flag keelson::aggregated
                      keelson::controlplane keelson::encryption absl::flags absl::flags_parse)
keelson_configure(keelson-fleet-apiserver PCH meta)
