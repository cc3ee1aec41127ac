// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <vector>

#include "crd/definition/definition.h"
#include "keelson/rest/route.h"
#include "keelson/rest/strategy.h"

namespace keelson::crd {

// The name, and then the version's printer columns or else the age.
rest::Table CustomTable(const CrdVersion& version);

std::vector<rest::SelectableField> CustomSelectableFields(const CrdVersion& version);

// What is at a path such as ".spec.replicas" in a custom object's content; a null value if nothing.
const Value& ContentAt(const Object& object, const std::string& path);

}  // namespace keelson::crd
