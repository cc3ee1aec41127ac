# SPDX-License-Identifier: Apache-2.0
keelson_test(client PCH api LINK keelson::controlplane server_test_types)
