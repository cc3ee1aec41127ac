# SPDX-License-Identifier: Apache-2.0
keelson_test(controlplane LINK keelson::legacy keelson::storage_sqlite keelson_test_rest_client)
target_sources(controlplane_test PRIVATE ../http/sockets.cc)
target_include_directories(controlplane_test PRIVATE "${PROJECT_SOURCE_DIR}/lib")
