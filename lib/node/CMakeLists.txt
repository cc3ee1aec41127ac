# SPDX-License-Identifier: Apache-2.0
keelson_layer(node PCH api COLD . PUBLIC keelson::client keelson::api
              PRIVATE keelson::controller keelson::service)
