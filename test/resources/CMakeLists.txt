# SPDX-License-Identifier: Apache-2.0
keelson_test(resources LINK keelson::controlplane keelson_test_rest_client)
keelson_test(resources TOPIC devices LINK keelson::controlplane keelson_test_rest_client)
keelson_test(resources TOPIC flowcontrol LINK keelson::controlplane keelson_test_rest_client)
keelson_test(resources TOPIC aggregation LINK keelson::testing keelson_test_rest_client)
keelson_test(resources TOPIC kinds LINK keelson::controlplane keelson_test_rest_client)
