# SPDX-License-Identifier: Apache-2.0
keelson_test(crd LINK keelson::controlplane keelson_test_rest_client)
keelson_test(crd TOPIC conversion LINK keelson::controlplane keelson_test_rest_client)
keelson_test(crd TOPIC alone LINK keelson_test_rest_client)
