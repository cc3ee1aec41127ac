# SPDX-License-Identifier: Apache-2.0
keelson_layer(patch PCH meta PUBLIC keelson::runtime)
