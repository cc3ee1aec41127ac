# SPDX-License-Identifier: Apache-2.0
keelson_add_types(registry_test_types crate.proto)
keelson_test(registry LINK registry_test_types)
