# SPDX-License-Identifier: Apache-2.0
add_library(storage_flag OBJECT storage_flag.cc)
target_link_libraries(storage_flag PUBLIC keelson::storage_sqlite absl::flags)
keelson_configure(storage_flag PCH meta)
if(TARGET keelson::storage_etcd)
  target_sources(storage_flag PRIVATE etcd_flags.cc)
  target_link_libraries(storage_flag PUBLIC keelson::storage_etcd)
  set_source_files_properties(storage_flag.cc PROPERTIES COMPILE_DEFINITIONS KEELSON_WITH_ETCD)
endif()

add_executable(keelson-apiserver main.cc aggregation_flags.cc limit_flags.cc node_flags.cc
               serving_flags.cc token_flags.cc)
target_link_libraries(keelson-apiserver PRIVATE storage_flag keelson::controlplane
                      keelson::encryption absl::flags absl::flags_parse)
keelson_configure(keelson-apiserver PCH meta)

# Writes are a fifth quicker with it than with glibc's allocator. A sanitizer brings its own.
pkg_check_modules(keelson_jemalloc QUIET IMPORTED_TARGET jemalloc)
if(TARGET PkgConfig::keelson_jemalloc AND NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  target_sources(keelson-apiserver PRIVATE jemalloc.cc)
  target_link_libraries(keelson-apiserver PRIVATE ${keelson_jemalloc_LINK_LIBRARIES})
endif()
