// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/api/core/v1/service.pb.h"
#include "resources/vocabulary.h"

namespace keelson::resources {

// That clusterIP, clusterIPs, ipFamilies and ipFamilyPolicy are well-formed and agree. A part of
// ValidateService that must hold before anything is allocated. `old` is empty for a creation.
void ValidateClusterIps(const core::v1::ServiceSpec& spec, const core::v1::ServiceSpec& old,
                        const Field& field);

void ValidateService(const core::v1::Service& service, const core::v1::Service* old,
                     bool allow_loopback, const Field& root);
void ValidateServiceStatus(const core::v1::Service& service, const core::v1::Service* old,
                           const Field& root);

}  // namespace keelson::resources
