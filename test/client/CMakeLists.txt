# SPDX-License-Identifier: Apache-2.0
keelson_test(client PCH api LINK keelson::controlplane server_test_types)
target_include_directories(client_test PRIVATE "${PROJECT_SOURCE_DIR}/lib")
