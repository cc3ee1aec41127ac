# SPDX-License-Identifier: Apache-2.0
keelson_layer(api PCH meta PUBLIC keelson::runtime PRIVATE PkgConfig::keelson_re2)
