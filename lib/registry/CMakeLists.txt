# SPDX-License-Identifier: Apache-2.0
keelson_layer(registry PCH meta PUBLIC keelson::rest keelson::storage)
