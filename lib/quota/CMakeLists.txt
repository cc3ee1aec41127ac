# SPDX-License-Identifier: Apache-2.0
keelson_layer(quota PCH api COLD . PUBLIC keelson::api PRIVATE keelson::rules)
