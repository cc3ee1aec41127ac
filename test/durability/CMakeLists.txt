# SPDX-License-Identifier: Apache-2.0
if(TARGET keelson-apiserver)
  add_test(NAME kill-rounds
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/kill-rounds" $<TARGET_FILE:keelson-apiserver> --rounds 3)
  add_test(NAME soak
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/soak" $<TARGET_FILE:keelson-apiserver> --seconds 5)
  keelson_server_scripts(durability stops full_disk release_store)
endif()
