# SPDX-License-Identifier: Apache-2.0
#
# `cpack` in the build folder makes a tarball of what is installed, and on Debian a .deb too.
set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_VENDOR keelson)
set(CPACK_PACKAGE_DESCRIPTION "Headers, static libraries and a CMake package.")
set(CPACK_PACKAGE_FILE_NAME "keelson-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_SOURCE_GENERATOR "")

find_program(KEELSON_DPKG dpkg)
if(KEELSON_DPKG)
  list(APPEND CPACK_GENERATOR DEB)
  set(CPACK_DEBIAN_PACKAGE_NAME libkeelson-dev)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_MAINTAINER keelson)
  # This ties the package to the release of Abseil and protobuf that it was compiled with.
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(needed libabsl-dev libprotobuf-dev protobuf-compiler libssl-dev libyaml-dev libre2-dev
      zlib1g-dev libnghttp2-dev pkg-config)
  if(TARGET PkgConfig::keelson_sodium)
    list(APPEND needed libsodium-dev)
  endif()
  if(TARGET keelson::storage_sqlite)
    list(APPEND needed libsqlite3-dev)
  endif()
  if(TARGET keelson::rpc)
    list(APPEND needed libgrpc-dev)
  endif()
  list(JOIN needed ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
  if(TARGET keelson::cpprest)
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS libcpprest-dev)
  endif()
endif()

include(CPack)
