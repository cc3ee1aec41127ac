# SPDX-License-Identifier: Apache-2.0
keelson_layer(encryption PCH meta COLD . PUBLIC keelson::storage PRIVATE OpenSSL::Crypto)
if(TARGET PkgConfig::keelson_sodium)
  target_link_libraries(keelson_encryption PRIVATE PkgConfig::keelson_sodium)
  target_compile_definitions(keelson_encryption PRIVATE KEELSON_SODIUM)
endif()
