# SPDX-License-Identifier: Apache-2.0
keelson_test(controller PCH api LINK keelson::controlplane)
