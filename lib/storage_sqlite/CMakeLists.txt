# SPDX-License-Identifier: Apache-2.0
keelson_layer(storage_sqlite PCH base PUBLIC keelson::storage PRIVATE SQLite::SQLite3 ZLIB::ZLIB)
