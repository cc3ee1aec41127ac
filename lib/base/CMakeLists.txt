# SPDX-License-Identifier: Apache-2.0
keelson_layer(base
  PUBLIC absl::status absl::statusor absl::strings absl::str_format absl::time absl::flat_hash_map
         absl::flat_hash_set absl::btree Threads::Threads
  PRIVATE absl::int128 absl::random_random PkgConfig::keelson_yaml)

# Only headers, so the installed package needs neither.
find_path(KEELSON_RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)
find_path(KEELSON_UTFCPP_INCLUDE_DIR utf8/unchecked.h PATH_SUFFIXES utf8cpp REQUIRED)
target_include_directories(keelson_base SYSTEM PRIVATE "${KEELSON_RAPIDJSON_INCLUDE_DIR}"
                           "${KEELSON_UTFCPP_INCLUDE_DIR}")
target_link_options(keelson_base INTERFACE LINKER:--gc-sections)
