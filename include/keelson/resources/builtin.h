// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/server/assembly.h"

namespace keelson {

// Serves Kubernetes' built-in resources, and makes the system namespaces. The server's Scheme must
// hold all of BuiltinScheme().
Extension BuiltinResources();

}  // namespace keelson
