# SPDX-License-Identifier: Apache-2.0
if(TARGET keelson::cpprest)
  keelson_test(cpprest LINK keelson::controlplane)
  target_sources(cpprest_test PRIVATE ../http/bad_servers.cc ../http/sockets.cc
                 ../http/transport_contract.cc)
endif()
