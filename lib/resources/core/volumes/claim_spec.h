// SPDX-License-Identifier: Apache-2.0
//
// The rules of a claim's spec, which ephemeral volumes and stateful sets share.
#pragma once

#include "keelson/api/core/v1/claim.pb.h"
#include "resources/vocabulary.h"

namespace keelson::resources {

// `old` is the stored spec, which may excuse the selector's values and the data source's group.
void ValidateClaimSpec(const core::v1::PersistentVolumeClaimSpec& spec, const Field& field,
                       const core::v1::PersistentVolumeClaimSpec* old = nullptr);
void ValidateAccessModes(const List<std::string>& modes, const Field& field);

}  // namespace keelson::resources
