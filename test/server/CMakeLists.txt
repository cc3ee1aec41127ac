# SPDX-License-Identifier: Apache-2.0
keelson_add_types(server_test_types gizmo.proto)
keelson_test(server LINK server_test_types keelson_test_rest_client)
