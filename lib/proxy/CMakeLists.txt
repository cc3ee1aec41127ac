# SPDX-License-Identifier: Apache-2.0
keelson_layer(proxy PCH meta PUBLIC keelson::client PRIVATE keelson::controller keelson::api)
