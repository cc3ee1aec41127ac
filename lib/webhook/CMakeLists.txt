# SPDX-License-Identifier: Apache-2.0
keelson_layer(webhook PCH meta COLD . PUBLIC keelson::http keelson::meta)
