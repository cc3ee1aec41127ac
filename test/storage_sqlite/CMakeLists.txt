# SPDX-License-Identifier: Apache-2.0
keelson_test(storage_sqlite LINK keelson::testing PkgConfig::keelson_sqlite)
