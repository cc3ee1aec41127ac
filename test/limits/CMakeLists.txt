# SPDX-License-Identifier: Apache-2.0
if(TARGET keelson-apiserver)
  keelson_server_scripts(limits inputs clients)
endif()
