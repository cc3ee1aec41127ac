# SPDX-License-Identifier: Apache-2.0
if(TARGET keelson-apiserver)
  add_test(NAME kill-rounds
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/kill-rounds" $<TARGET_FILE:keelson-apiserver> --rounds 3)
  add_test(NAME soak
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/soak" $<TARGET_FILE:keelson-apiserver> --seconds 5)
  foreach(script stops full_disk release_store)
    add_test(NAME durability_${script}
             COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/${script}.py"
                     "$<TARGET_FILE:keelson-apiserver>")
    set_tests_properties(durability_${script} PROPERTIES
                         ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/test/cluster")
  endforeach()
endif()
