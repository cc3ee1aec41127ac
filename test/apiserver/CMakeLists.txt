# SPDX-License-Identifier: Apache-2.0
keelson_test(apiserver PCH api LINK keelson::registry keelson::api)
target_include_directories(apiserver_test PRIVATE "${PROJECT_SOURCE_DIR}/lib")
