// SPDX-License-Identifier: Apache-2.0
//
// The two files that are written for the library `name`.
#pragma once

#include <string>

#include "crd_types/messages.h"

namespace keelson::crd_types {

// NAME.crds.proto. Its package is the library's own, so two libraries may type the same kind.
std::string ProtoText(const std::string& name, const Types& types, bool speed);

// NAME.h: an alias for each use, which stays the same whichever uses share a message.
std::string HeaderText(const std::string& name, const Types& types);

}  // namespace keelson::crd_types
