# SPDX-License-Identifier: Apache-2.0
keelson_layer(server PCH meta PUBLIC keelson::apiserver keelson::cel keelson::registry
              keelson::rules)
