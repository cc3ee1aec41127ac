# SPDX-License-Identifier: Apache-2.0
if(TARGET keelson::cpprest)
  keelson_test(cpprest LINK keelson::controlplane)
  target_sources(cpprest_test PRIVATE ../http/bad_servers.cc ../http/sockets.cc
                 ../http/transport_contract.cc)
  set_tests_properties(cpprest PROPERTIES ENVIRONMENT
    "TSAN_OPTIONS=suppressions=${PROJECT_SOURCE_DIR}/test/sanitizers/threads-cpprest.txt")
endif()
