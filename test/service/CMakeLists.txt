# SPDX-License-Identifier: Apache-2.0
keelson_test(service LINK keelson::service)
