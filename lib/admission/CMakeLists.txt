# SPDX-License-Identifier: Apache-2.0
keelson_layer(admission PCH api COLD . PUBLIC keelson::api keelson::cel keelson::quota
              keelson::rules keelson::server keelson::webhook)
