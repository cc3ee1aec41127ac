# SPDX-License-Identifier: Apache-2.0
keelson_layer(resources PCH api
              COLD apiregistration apps autoscaling batch certificates coordination core/volumes
                   devices flowcontrol node policy scheduling storage
              PUBLIC keelson::admission keelson::crd keelson::rbac keelson::quota keelson::service
              keelson::tokens keelson::webhook
              PRIVATE keelson::rules PkgConfig::keelson_re2)
