// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/api/core/v1/namespace.pb.h"

namespace keelson::api {

// As BuiltinScheme() defaults it: it is labelled with its name, if it has one yet, and is "Active"
// unless it has a phase.
void DefaultNamespace(core::v1::Namespace& object);

}  // namespace keelson::api
