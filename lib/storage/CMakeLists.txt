# SPDX-License-Identifier: Apache-2.0
keelson_layer(storage PCH meta PUBLIC keelson::meta)
