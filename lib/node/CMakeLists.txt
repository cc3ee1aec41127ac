# SPDX-License-Identifier: Apache-2.0
keelson_layer(node PCH api PUBLIC keelson::client keelson::api
              PRIVATE keelson::controller keelson::service)
