# SPDX-License-Identifier: Apache-2.0
keelson_layer(service PCH meta PUBLIC keelson::meta)
