# SPDX-License-Identifier: Apache-2.0
add_executable(keelson-parts main.cc)
target_link_libraries(keelson-parts PRIVATE keelson::api keelson::registry keelson::service)
keelson_configure(keelson-parts PCH api)
