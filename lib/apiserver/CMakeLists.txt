# SPDX-License-Identifier: Apache-2.0
keelson_layer(apiserver PCH meta COLD audit discovery proxying
              PUBLIC keelson::rest keelson::http keelson::patch keelson::webhook
              PRIVATE OpenSSL::Crypto PkgConfig::keelson_zlib)
