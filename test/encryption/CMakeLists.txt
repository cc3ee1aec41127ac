# SPDX-License-Identifier: Apache-2.0
keelson_test(encryption LINK keelson::controlplane keelson_test_rest_client)
