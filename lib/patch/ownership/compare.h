// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <span>
#include <string>

#include "keelson/base/value.h"
#include "keelson/runtime/kind.h"
#include "keelson/runtime/object.h"
#include "patch/ownership/field_set.h"

namespace keelson::ownership {

// The fields that the server keeps, which nobody owns, and the dotted paths in `more`.
FieldSet IgnoredFields(std::span<const std::string> more);

// What `after` adds or changes, marked kMember, and what it removes, marked kRemoved.
FieldSet Compare(const Kind& kind, const Value& before, const Value& after,
                 const FieldSet& ignored);

// Likewise for two objects of `kind`; a null `before` is the empty object.
FieldSet Compare(const Kind& kind, const Object* before, const Object& after,
                 const FieldSet& ignored);

}  // namespace keelson::ownership
