# SPDX-License-Identifier: Apache-2.0
if(NOT TARGET keelson-node OR NOT TARGET keelson-apiserver)
  return()
endif()

add_executable(remote-pod remote_pod.cc)
target_link_libraries(remote-pod PRIVATE keelson::client)
set_target_properties(remote-pod PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/bin")
keelson_configure(remote-pod PCH meta_test)

set(streams python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/streams.py" $<TARGET_FILE:keelson-apiserver>
            $<TARGET_FILE:remote-pod>)
foreach(server keelson real)
  add_test(NAME peer_streams_${server}_simulated COMMAND ${streams} ${server} simulated)
  add_test(NAME peer_streams_${server}_containerd
           COMMAND "${PROJECT_SOURCE_DIR}/test/node_cri/lab" run ${streams} ${server} containerd)
endforeach()
add_test(NAME peer_streams_own_nodes COMMAND ${streams} keelson own)
