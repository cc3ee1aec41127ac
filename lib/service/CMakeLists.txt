# SPDX-License-Identifier: Apache-2.0
keelson_layer(service PCH api PUBLIC keelson::api PRIVATE OpenSSL::Crypto)
