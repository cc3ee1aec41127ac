# SPDX-License-Identifier: Apache-2.0
keelson_layer(client PCH meta PUBLIC keelson::api keelson::http keelson::patch
              PRIVATE PkgConfig::keelson_zlib)
