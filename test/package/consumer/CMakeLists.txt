# SPDX-License-Identifier: Apache-2.0
#
# A user's project. It takes keelson from KEELSON_GIT if that is set, and else from an installation.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(KEELSON_GIT)
  include(FetchContent)
  FetchContent_Declare(keelson GIT_REPOSITORY "${KEELSON_GIT}" GIT_TAG "${KEELSON_COMMIT}")
  FetchContent_MakeAvailable(keelson)
else()
  set(KEELSON_WANTED "0.2;COMPONENTS;controlplane" CACHE STRING "What find_package is asked for")
  find_package(keelson ${KEELSON_WANTED} REQUIRED)
endif()

keelson_add_types(gadget_types gadget.proto)
keelson_add_crd_types(lamp_types lamps.yaml)
add_executable(consumer main.cc)
target_link_libraries(consumer PRIVATE gadget_types lamp_types keelson::controlplane)

keelson_add_types(lossy_types lossy.proto)
set_target_properties(lossy_types PROPERTIES EXCLUDE_FROM_ALL ON)
