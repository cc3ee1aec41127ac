# SPDX-License-Identifier: Apache-2.0
cmake_minimum_required(VERSION 3.25)
file(STRINGS include/keelson/base/version.h keelson_version REGEX kKeelsonVersion)
string(REGEX MATCH "[0-9.]+" keelson_version "${keelson_version}")
project(keelson VERSION ${keelson_version} LANGUAGES CXX
        DESCRIPTION "A Kubernetes control plane in parts")

option(KEELSON_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(KEELSON_BUILD_EXAMPLES "Build the example programs" ${PROJECT_IS_TOP_LEVEL})
option(KEELSON_INSTALL "Add install rules" ${PROJECT_IS_TOP_LEVEL})
option(KEELSON_LEGACY "Let a control plane serve v1beta1, v1beta2 and v1beta3" ${PROJECT_IS_TOP_LEVEL})
option(KEELSON_GRPC "Build the layers that need gRPC, if it is found" ON)
option(KEELSON_CPPREST "Build the layer that needs cpprestsdk, if it is found" ON)
option(KEELSON_UNITY "Compile sources in batches: quicker from cold, slower after an edit" ON)
option(KEELSON_FUZZ "Instrument the libraries for libFuzzer; needs clang" OFF)
option(KEELSON_WERROR "Treat warnings in keelson's sources as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/AddTypes.cmake)
include(cmake/Layers.cmake)

keelson_add_layers()

# What keelson_add_types runs.
add_executable(keelson_check_types cmake/check_types.cc)
add_executable(keelson::check_types ALIAS keelson_check_types)
set_target_properties(keelson_check_types PROPERTIES
                      OUTPUT_NAME keelson-check-types EXPORT_NAME check_types)
if(NOT KEELSON_INSTALL)
  set_target_properties(keelson_check_types PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
target_link_libraries(keelson_check_types PRIVATE keelson::runtime)
keelson_configure(keelson_check_types PCH meta)

if(KEELSON_INSTALL)
  include(cmake/Install.cmake)
endif()
if(NOT TARGET keelson::storage_sqlite AND (KEELSON_BUILD_EXAMPLES OR KEELSON_BUILD_TESTS))
  message(NOTICE "keelson: the examples and the tests need keelson::storage_sqlite, and are left out")
  return()
endif()
if(KEELSON_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(KEELSON_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
