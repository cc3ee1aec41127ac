# SPDX-License-Identifier: Apache-2.0
#
# Leaves all that a cluster needs in the folder `deploy` of this example's build.
keelson_add_types(database_types database.proto database_v1beta1.proto
  CRD deploy/crd.yaml CONVERSION_SERVICE databases/webhooks:9443
  ANNOTATIONS cert-manager.io/inject-ca-from=databases/webhooks)

add_library(database_operator STATIC database_operator.cc)
target_link_libraries(database_operator PUBLIC database_types keelson::controller)
keelson_configure(database_operator PCH meta)

add_executable(keelson-database-operator main.cc)
target_link_libraries(keelson-database-operator PRIVATE database_operator absl::flags_parse)
keelson_configure(keelson-database-operator PCH meta)

if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(TARGET keelson-database-operator POST_BUILD
                     COMMAND keelson-database-operator --print-webhooks > deploy/webhooks.yaml)
endif()
foreach(manifest operator.yaml role.yaml)
  configure_file(deploy/${manifest} deploy/${manifest} COPYONLY)
endforeach()
