# SPDX-License-Identifier: Apache-2.0
keelson_layer(rbac PCH api COLD . PUBLIC keelson::api keelson::server keelson::rules)
