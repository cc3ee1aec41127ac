# SPDX-License-Identifier: Apache-2.0
if(TARGET keelson::rpc)
  keelson_test(rpc)
endif()
