# SPDX-License-Identifier: Apache-2.0
if(TARGET keelson-envtest-apiserver)
  set(with_etcd "KEELSON_WITH_ETCD=$<TARGET_NAME_IF_EXISTS:keelson::storage_etcd>")
  foreach(script harnesses flags suites)
    add_test(NAME envtest_${script}
             COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/${script}.py"
                     "$<TARGET_FILE:keelson-envtest-apiserver>")
    set_tests_properties(envtest_${script} PROPERTIES
                         ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/test/cluster;${with_etcd}")
  endforeach()
endif()
