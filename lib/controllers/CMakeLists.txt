# SPDX-License-Identifier: Apache-2.0
keelson_layer(controllers PCH api COLD . PUBLIC keelson::controller
              PRIVATE keelson::cel keelson::quota keelson::service)
