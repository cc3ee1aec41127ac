# SPDX-License-Identifier: Apache-2.0
keelson_layer(admission PCH api PUBLIC keelson::api keelson::cel keelson::quota keelson::server keelson::rules
              keelson::webhook)
