# SPDX-License-Identifier: Apache-2.0
keelson_layer(legacy PCH api COLD . PUBLIC keelson::api keelson::client keelson::rest PRIVATE keelson::patch keelson::service)
