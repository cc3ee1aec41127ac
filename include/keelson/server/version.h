// SPDX-License-Identifier: Apache-2.0
//
// Serves a stored resource in its other versions. A Server does so for Resource<T>::versions.
#pragma once

#include "keelson/rest/route.h"
#include "keelson/runtime/scheme.h"
#include "keelson/runtime/version.h"
#include "keelson/server/resource.h"

namespace keelson {

// Gives each of the resource's versions the selectable fields under the names that its renames
// make.
void RenameSelectableFields(ResourceDefinition& resource);

// The stored kind's `route` as a view in that version. `scheme` has had AddVersion.
rest::Route RouteInVersion(rest::Route route, const VersionDefinition& version,
                           const Scheme& scheme);

}  // namespace keelson
