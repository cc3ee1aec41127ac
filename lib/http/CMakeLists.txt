# SPDX-License-Identifier: Apache-2.0
keelson_layer(http PCH base PUBLIC keelson::base PRIVATE OpenSSL::SSL)
