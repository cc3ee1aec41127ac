# SPDX-License-Identifier: Apache-2.0
if(NOT TARGET keelson-apiserver)
  return()
endif()

keelson_server_scripts(conformance comparisons)

# Makes the test peer_<name>, which is skipped unless Kubernetes' programs are on PATH.
function(keelson_peer_test name command)
  add_test(NAME peer_${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/${command}"
                                     "$<TARGET_FILE:keelson-apiserver>" ${ARGN})
endfunction()

set(stores memory)
foreach(store sqlite etcd)
  if(TARGET keelson::storage_${store})
    list(APPEND stores ${store})
  endif()
endforeach()

keelson_peer_test(replay replay --store ${stores})
keelson_peer_test(explore explore --seed 1 2 3 --count 5000 --allow 5)
keelson_peer_test(explore_cel explore-cel)
keelson_peer_test(clients clients)
keelson_peer_test(clients_legacy clients --flag=--legacy)
keelson_peer_test(clients_workloads clients workloads)
