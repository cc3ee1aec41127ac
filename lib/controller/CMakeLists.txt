# SPDX-License-Identifier: Apache-2.0
keelson_layer(controller PCH meta COLD webhooks PUBLIC keelson::client)
