# SPDX-License-Identifier: Apache-2.0
keelson_layer(storage_sqlite PCH meta PUBLIC keelson::storage
              PRIVATE PkgConfig::keelson_sqlite PkgConfig::keelson_zlib
              NEEDS SQLite PkgConfig::keelson_sqlite)
