# SPDX-License-Identifier: Apache-2.0
keelson_layer(tokens PCH api COLD . PUBLIC keelson::api keelson::server PRIVATE OpenSSL::Crypto)
