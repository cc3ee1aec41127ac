# SPDX-License-Identifier: Apache-2.0
if(NOT TARGET PkgConfig::keelson_grpc)
  message(NOTICE "gRPC was not found: keelson::storage_etcd and --storage etcd: are left out")
  return()
endif()

keelson_layer(storage_etcd PCH meta PUBLIC keelson::storage PRIVATE PkgConfig::keelson_grpc)

# Generated apart from the public messages, so that they are not installed.
set(output "${CMAKE_CURRENT_BINARY_DIR}/generated")
_keelson_compile_protos(messages "${PROJECT_SOURCE_DIR}/lib" "${output}" messages.proto)
set_source_files_properties(${messages} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
target_sources(keelson_storage_etcd PRIVATE ${messages})
target_include_directories(keelson_storage_etcd SYSTEM PRIVATE "${output}")
