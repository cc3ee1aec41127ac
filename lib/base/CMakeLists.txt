# SPDX-License-Identifier: Apache-2.0
keelson_layer(base PCH base
  PUBLIC absl::status absl::statusor absl::strings absl::str_format absl::time absl::flat_hash_map
         absl::flat_hash_set absl::btree Threads::Threads
  PRIVATE absl::random_random PkgConfig::keelson_yaml)

# Only headers, so the installed package does not need it.
find_path(KEELSON_RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)
target_include_directories(keelson_base SYSTEM PRIVATE "${KEELSON_RAPIDJSON_INCLUDE_DIR}")
