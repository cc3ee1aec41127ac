# SPDX-License-Identifier: Apache-2.0
keelson_test(rbac LINK keelson::controlplane keelson_test_rest_client)
keelson_test(rbac TOPIC alone LINK keelson_test_rest_client)
