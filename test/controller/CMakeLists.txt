# SPDX-License-Identifier: Apache-2.0
keelson_add_types(controller_test_types orchard.proto)
keelson_test(controller PCH api LINK controller_test_types keelson::controlplane
             keelson_test_rest_client)
