# SPDX-License-Identifier: Apache-2.0
add_executable(keelson-convert main.cc)
target_link_libraries(keelson-convert PRIVATE keelson::legacy absl::flags absl::flags_parse)
keelson_configure(keelson-convert PCH meta)
