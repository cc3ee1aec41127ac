# SPDX-License-Identifier: Apache-2.0
keelson_test(proxy LINK keelson::testing)
target_include_directories(proxy_test PRIVATE "${PROJECT_SOURCE_DIR}/lib")
