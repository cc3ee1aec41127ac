# SPDX-License-Identifier: Apache-2.0
keelson_layer(resources PCH api PUBLIC keelson::admission keelson::crd keelson::rbac keelson::quota keelson::service
              keelson::tokens keelson::webhook)
