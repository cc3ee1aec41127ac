# SPDX-License-Identifier: Apache-2.0
keelson_layer(controllers PCH meta PUBLIC keelson::controller)
