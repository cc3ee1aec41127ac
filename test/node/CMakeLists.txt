# SPDX-License-Identifier: Apache-2.0
keelson_test(node PCH api LINK keelson::node)
