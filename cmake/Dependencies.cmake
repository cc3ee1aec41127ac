# SPDX-License-Identifier: Apache-2.0
#
# Finds what the libraries link. Both the build and the installed package include this file.
find_package(Threads REQUIRED)
find_package(absl REQUIRED)
find_package(Protobuf REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(keelson_yaml REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(keelson_re2 REQUIRED IMPORTED_TARGET re2)
# Its -pthread would keep a layer from using the shared precompiled header.
set_property(TARGET PkgConfig::keelson_re2 PROPERTY INTERFACE_COMPILE_OPTIONS "")

# Optional: only keelson::storage_etcd and keelson::node_cri link gRPC, and only its C core.
pkg_check_modules(keelson_grpc QUIET IMPORTED_TARGET grpc)
if(TARGET PkgConfig::keelson_grpc)
  set_property(TARGET PkgConfig::keelson_grpc PROPERTY INTERFACE_COMPILE_OPTIONS "")
endif()

# Only keelson::cpprest needs this. Its own CMake package would demand eight Boost libraries that
# its users need not link.
find_library(KEELSON_CPPREST_LIBRARY cpprest)
find_path(KEELSON_CPPREST_INCLUDE_DIR cpprest/http_client.h)
if(KEELSON_CPPREST_LIBRARY AND KEELSON_CPPREST_INCLUDE_DIR AND NOT TARGET keelson_cpprestsdk)
  add_library(keelson_cpprestsdk INTERFACE IMPORTED)
  target_include_directories(keelson_cpprestsdk INTERFACE "${KEELSON_CPPREST_INCLUDE_DIR}")
  target_link_libraries(keelson_cpprestsdk INTERFACE "${KEELSON_CPPREST_LIBRARY}" OpenSSL::SSL)
endif()
