# SPDX-License-Identifier: Apache-2.0
keelson_add_types(controller_test_types orchard.proto)
target_link_libraries(controller_test_types PUBLIC keelson::api)
keelson_test(controller PCH api LINK controller_test_types keelson::testing
             keelson_test_rest_client)
