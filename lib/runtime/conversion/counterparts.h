// SPDX-License-Identifier: Apache-2.0
//
// How the fields of a version correspond to those of the stored one.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "keelson/runtime/field_converter.h"
#include "runtime/types/plan.h"

namespace keelson::runtime {

// The message that an entry of the stored kind's `versions` names, or null.
const Descriptor* FindVersionMessage(const Descriptor& stored, const std::string& name);
std::string MissingVersionFault(const std::string& name);

// Adds a rename for each `stored_as` in the version, at any depth.
//
// InvalidArgument: one names no field.
absl::Status AddStoredNames(const Descriptor& version, const Descriptor& stored,
                            FieldConverter::Builder& builder);

}  // namespace keelson::runtime
