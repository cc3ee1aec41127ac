# SPDX-License-Identifier: Apache-2.0
#
# This folder of the build is what KUBEBUILDER_ASSETS names.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
configure_file(kubectl kubectl COPYONLY)

add_library(keelson-envtest-flags OBJECT flags.cc)
target_link_libraries(keelson-envtest-flags PUBLIC keelson::base)
keelson_configure(keelson-envtest-flags)

add_executable(keelson-envtest-etcd etcd.cc)
target_link_libraries(keelson-envtest-etcd PRIVATE keelson-envtest-flags keelson::http)
set_target_properties(keelson-envtest-etcd PROPERTIES OUTPUT_NAME etcd)
keelson_configure(keelson-envtest-etcd)

add_executable(keelson-envtest-apiserver kube_apiserver.cc callers.cc feature_gates.cc
               other_flags.cc port.cc storage.cc)
target_link_libraries(keelson-envtest-apiserver PRIVATE keelson-envtest-flags
                      keelson::controlplane keelson::storage_sqlite)
target_include_directories(keelson-envtest-apiserver SYSTEM PRIVATE "${KEELSON_BOOST_INCLUDE_DIR}")
set_target_properties(keelson-envtest-apiserver PROPERTIES OUTPUT_NAME kube-apiserver)
keelson_configure(keelson-envtest-apiserver PCH meta)
if(TARGET keelson::storage_etcd)
  target_link_libraries(keelson-envtest-apiserver PRIVATE keelson::storage_etcd)
  set_source_files_properties(storage.cc PROPERTIES COMPILE_DEFINITIONS KEELSON_WITH_ETCD)
endif()
