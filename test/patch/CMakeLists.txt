# SPDX-License-Identifier: Apache-2.0
keelson_test(patch ONE_THREAD PCH api LINK keelson::api runtime_test_types)
target_include_directories(patch_test PRIVATE "${PROJECT_SOURCE_DIR}/lib")
