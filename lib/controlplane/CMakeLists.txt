# SPDX-License-Identifier: Apache-2.0
keelson_layer(controlplane PCH meta PUBLIC keelson::resources keelson::controllers keelson::node
              PRIVATE keelson::legacy)
