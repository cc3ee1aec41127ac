# SPDX-License-Identifier: Apache-2.0
keelson_layer(rbac PCH api COLD defaults kinds PUBLIC keelson::api keelson::server keelson::rules)
