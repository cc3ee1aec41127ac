# SPDX-License-Identifier: Apache-2.0
add_executable(keelson-apiserver main.cc aggregation_flags.cc limit_flags.cc node_flags.cc
               storage_flag.cc token_flags.cc)
target_link_libraries(keelson-apiserver PRIVATE keelson::controlplane keelson::storage_sqlite
                      absl::flags absl::flags_parse)
keelson_configure(keelson-apiserver PCH meta)

# Writes are a fifth quicker with it than with glibc's allocator. A sanitizer brings its own.
pkg_check_modules(keelson_jemalloc QUIET IMPORTED_TARGET jemalloc)
if(TARGET PkgConfig::keelson_jemalloc AND NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  target_sources(keelson-apiserver PRIVATE jemalloc.cc)
  target_link_libraries(keelson-apiserver PRIVATE ${keelson_jemalloc_LINK_LIBRARIES})
endif()

if(TARGET keelson::storage_etcd)
  target_sources(keelson-apiserver PRIVATE etcd_flags.cc)
  target_link_libraries(keelson-apiserver PRIVATE keelson::storage_etcd)
  set_source_files_properties(storage_flag.cc PROPERTIES COMPILE_DEFINITIONS KEELSON_WITH_ETCD)
endif()
