# SPDX-License-Identifier: Apache-2.0
keelson_layer(http PUBLIC keelson::base PRIVATE OpenSSL::SSL PkgConfig::keelson_nghttp2
              PkgConfig::keelson_zlib)

# Only Boost's headers are used, so a program that links the installed library needs none of it.
find_path(KEELSON_BOOST_INCLUDE_DIR boost/beast/http/basic_parser.hpp REQUIRED)
target_include_directories(keelson_http SYSTEM PRIVATE "${KEELSON_BOOST_INCLUDE_DIR}")
