# SPDX-License-Identifier: Apache-2.0
keelson_test(service ONE_THREAD PCH api LINK keelson::service)
