# SPDX-License-Identifier: Apache-2.0
keelson_test(service PCH api LINK keelson::service)
