// SPDX-License-Identifier: Apache-2.0
//
// The flat versions' resource maps: `cpu` is a string of cores, and all else an integer.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "keelson/legacy/flat.pb.h"
#include "legacy/types/differences.h"

namespace keelson::legacy {

using AmountMap = google::protobuf::Map<std::string, flat::Amount>;
using ResourceMap = google::protobuf::Map<std::string, meta::v1::Quantity>;

// `units` are millicores of `cpu`, and whole units of any other resource.
meta::v1::Quantity QuantityOfUnits(std::string_view resource, std::int64_t units);
// Zero when the resource is absent or malformed.
std::int64_t UnitsOf(const ResourceMap& resources, const std::string& resource);

// `path` is that of `from`.
void AmountsToV1(const AmountMap& from, ResourceMap& to, const FieldPath& path, const Site& site);
void AmountsFromV1(const ResourceMap& from, AmountMap& to, const FieldPath& path, const Site& site);

}  // namespace keelson::legacy
