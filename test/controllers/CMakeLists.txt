# SPDX-License-Identifier: Apache-2.0
keelson_test(controllers PCH api LINK keelson::testing keelson_test_rest_client)
keelson_test(controllers TOPIC workloads PCH api LINK keelson::testing)
