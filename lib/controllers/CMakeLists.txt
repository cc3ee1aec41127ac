# SPDX-License-Identifier: Apache-2.0
keelson_layer(controllers PCH api
              COLD builtin garbage_collector load_balancer namespace_deletion policy_status quota
                   replication
              PUBLIC keelson::controller
              PRIVATE keelson::cel keelson::quota keelson::service)
