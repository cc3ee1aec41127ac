# SPDX-License-Identifier: Apache-2.0
if(TARGET keelson-apiserver)
  keelson_server_scripts(limits inputs clients inputs_http2 clients_http2)
endif()
