// SPDX-License-Identifier: Apache-2.0
//
// The class and the size of a PersistentVolumeClaim.
#pragma once

#include <optional>
#include <string_view>

#include "keelson/api/core/v1/claim.pb.h"
#include "keelson/meta/amounts.h"

namespace keelson::api {

// By its annotation, or else by `storageClassName`. Nothing if it names no class, which differs
// from naming the empty one. A view of `claim`.
std::optional<std::string_view> ClassOf(const core::v1::PersistentVolumeClaim& claim);
// Likewise, by the annotation alone.
std::optional<std::string_view> AnnotatedClass(const core::v1::PersistentVolumeClaim& claim);

// Whether a StorageClass is marked as the one for claims that name none.
bool IsDefaultStorageClass(const meta::v1::ObjectMeta& metadata);

// Zero if there is none.
inline Quantity StorageIn(const QuantityMap& resources) { return AmountIn(resources, "storage"); }

}  // namespace keelson::api
