# SPDX-License-Identifier: Apache-2.0
keelson_layer(controller PCH meta PUBLIC keelson::client)
