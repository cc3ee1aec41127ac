# SPDX-License-Identifier: Apache-2.0
keelson_test(legacy ONE_THREAD PCH meta LINK keelson::patch)
