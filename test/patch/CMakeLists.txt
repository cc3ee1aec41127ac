# SPDX-License-Identifier: Apache-2.0
keelson_test(patch PCH api LINK keelson::api)
