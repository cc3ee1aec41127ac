# SPDX-License-Identifier: Apache-2.0
add_executable(keelson-proxy main.cc)
target_link_libraries(keelson-proxy PRIVATE keelson::proxy absl::flags absl::flags_parse)
keelson_configure(keelson-proxy PCH meta)
