# SPDX-License-Identifier: Apache-2.0
keelson_test(legacy PCH meta LINK keelson::patch)
