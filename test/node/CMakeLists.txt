# SPDX-License-Identifier: Apache-2.0
keelson_test(node PCH api LINK keelson::testing)
target_include_directories(node_test PRIVATE "${PROJECT_SOURCE_DIR}/lib")
