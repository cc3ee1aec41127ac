// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "keelson/rest/route.h"
#include "keelson/runtime/scheme.h"
#include "keelson/server/resource.h"
#include "keelson/server/version.h"

namespace keelson {

// Adds the version's kind, its defaults, and its conversions to and from `stored`.
//
// InvalidArgument: it is a version of another kind, or its fields do not fit.
absl::Status AddVersion(const VersionDefinition& version, const Kind& stored,
                        Scheme::Builder& builder);

// Gives each of the resource's versions the selectable fields under the names that its renames
// make.
void RenameSelectableFields(ResourceDefinition& resource);

// The stored kind's `route` as a view in that version. `scheme` has had AddVersion.
rest::Route RouteInVersion(rest::Route route, const VersionDefinition& version,
                           const Scheme& scheme);

}  // namespace keelson
