# SPDX-License-Identifier: Apache-2.0
keelson_test(controllers LINK keelson::controlplane keelson_test_rest_client)
