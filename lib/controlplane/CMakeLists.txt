# SPDX-License-Identifier: Apache-2.0
keelson_layer(controlplane PCH meta COLD . PUBLIC keelson::resources keelson::controllers keelson::node)
if(KEELSON_LEGACY)
  target_link_libraries(keelson_controlplane PRIVATE keelson::legacy)
  target_compile_definitions(keelson_controlplane PRIVATE KEELSON_LEGACY)
endif()
