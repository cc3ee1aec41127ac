# SPDX-License-Identifier: Apache-2.0
keelson_test(client PCH api LINK keelson::testing server_test_types PkgConfig::keelson_zlib)
target_sources(client_test PRIVATE ../http/sockets.cc)
target_include_directories(client_test PRIVATE "${PROJECT_SOURCE_DIR}/lib")
