# SPDX-License-Identifier: Apache-2.0
keelson_layer(crd PCH api COLD definition lifecycle PUBLIC keelson::api keelson::server keelson::rules
              keelson::webhook)
