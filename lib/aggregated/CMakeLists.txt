# SPDX-License-Identifier: Apache-2.0
keelson_layer(aggregated PCH api COLD . PUBLIC keelson::client keelson::server PRIVATE OpenSSL::Crypto)
