# SPDX-License-Identifier: Apache-2.0
#
# Finds what the libraries link. Both the build and the installed package include this file.
find_package(Threads REQUIRED)
find_package(absl REQUIRED)
# Only protobuf's own package, which Debian lacks, knows what a new protobuf needs of Abseil.
find_package(Protobuf CONFIG QUIET NAMES protobuf Protobuf)
if(NOT TARGET protobuf::libprotobuf)
  find_package(Protobuf MODULE REQUIRED)
endif()
# Its code compiles only with the library of its own release, so look beside that first.
find_program(KEELSON_PROTOC protoc HINTS "${Protobuf_DIR}/../../../bin" PATH_SUFFIXES tools/protobuf
             REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PkgConfig REQUIRED)

# Makes the target PkgConfig::keelson_<name>, if the module is found. Its flags, such as -pthread,
# would keep a layer from using the shared precompiled header.
macro(_keelson_find_module name module)
  pkg_check_modules(keelson_${name} ${ARGN} IMPORTED_TARGET ${module})
  if(TARGET PkgConfig::keelson_${name})
    set_property(TARGET PkgConfig::keelson_${name} PROPERTY INTERFACE_COMPILE_OPTIONS "")
  endif()
endmacro()
_keelson_find_module(yaml yaml-0.1 REQUIRED)
_keelson_find_module(re2 re2 REQUIRED)
_keelson_find_module(zlib zlib REQUIRED)
_keelson_find_module(nghttp2 libnghttp2 REQUIRED)

# The rest is optional: a layer that lacks one of these is left out.
_keelson_find_module(sqlite sqlite3 QUIET)
_keelson_find_module(grpc grpc QUIET)
# Without it, keelson::encryption has no secretbox.
_keelson_find_module(sodium libsodium QUIET)

# Its own CMake package would demand eight Boost libraries that its users need not link.
find_library(KEELSON_CPPREST_LIBRARY cpprest)
find_path(KEELSON_CPPREST_INCLUDE_DIR cpprest/http_client.h)
if(KEELSON_CPPREST_LIBRARY AND KEELSON_CPPREST_INCLUDE_DIR AND NOT TARGET keelson_cpprestsdk)
  add_library(keelson_cpprestsdk INTERFACE IMPORTED)
  target_include_directories(keelson_cpprestsdk INTERFACE "${KEELSON_CPPREST_INCLUDE_DIR}")
  target_link_libraries(keelson_cpprestsdk INTERFACE "${KEELSON_CPPREST_LIBRARY}" OpenSSL::SSL)
endif()
