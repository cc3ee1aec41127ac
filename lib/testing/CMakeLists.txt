# SPDX-License-Identifier: Apache-2.0
keelson_layer(testing PCH meta PUBLIC keelson::controlplane keelson::controller)
