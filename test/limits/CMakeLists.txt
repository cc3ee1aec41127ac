# SPDX-License-Identifier: Apache-2.0
if(TARGET keelson-apiserver)
  foreach(script inputs clients)
    add_test(NAME limits_${script}
             COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/${script}.py"
                     "$<TARGET_FILE:keelson-apiserver>")
    set_tests_properties(limits_${script} PROPERTIES
                         ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/test/cluster")
  endforeach()
endif()
