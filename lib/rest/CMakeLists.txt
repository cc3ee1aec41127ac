# SPDX-License-Identifier: Apache-2.0
keelson_layer(rest PCH meta PUBLIC keelson::runtime keelson::storage)
