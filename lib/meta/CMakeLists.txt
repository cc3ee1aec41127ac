# SPDX-License-Identifier: Apache-2.0
keelson_layer(meta PCH meta PUBLIC keelson::base protobuf::libprotobuf PRIVATE absl::cord absl::int128)
