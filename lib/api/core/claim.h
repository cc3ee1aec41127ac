// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <optional>
#include <string_view>

#include "keelson/api/core/v1/claim.pb.h"
#include "keelson/rules/field.h"

namespace keelson::rules {

// Names the class of a claim or a volume, and overrides `storageClassName`.
inline constexpr char kClassAnnotation[] = "volume.beta.kubernetes.io/storage-class";

// Nothing if it names no class, which differs from naming the empty one. A view of `claim`.
std::optional<std::string_view> ClassOf(const core::v1::PersistentVolumeClaim& claim);
// Whether a StorageClass is marked as the one for claims that name none.
bool IsDefaultStorageClass(const ObjectMeta& metadata);
// The amount of "storage", or zero.
Quantity StorageIn(const QuantityMap& resources);

void DefaultClaim(core::v1::PersistentVolumeClaim& claim);
void ValidateClaim(const core::v1::PersistentVolumeClaim& claim,
                   const core::v1::PersistentVolumeClaim* old, const Field& root);
void ValidateClaimStatus(const core::v1::PersistentVolumeClaim& claim,
                         const core::v1::PersistentVolumeClaim* old, const Field& root);

}  // namespace keelson::rules
