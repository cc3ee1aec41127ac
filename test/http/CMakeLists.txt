# SPDX-License-Identifier: Apache-2.0
keelson_test(http)
target_include_directories(http_test PRIVATE "${PROJECT_SOURCE_DIR}/lib")
