// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/server/resource.h"

namespace keelson::crd {

// How the definitions themselves are judged and stored.
ResourceDefinition CrdResource();

}  // namespace keelson::crd
