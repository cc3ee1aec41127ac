// SPDX-License-Identifier: Apache-2.0
//
// What an apply does with the JSON form of a configuration.
#pragma once

#include <span>

#include "absl/status/status.h"
#include "keelson/base/value.h"
#include "patch/ownership/field_set.h"
#include "patch/ownership/shape.h"

namespace keelson::ownership {

// InvalidArgument: an unknown or mistyped field, or a list item with no key or a repeated one. The
// message names the first. The other functions take a configuration that has passed.
absl::Status CheckConfiguration(const Shape& shape, const Value& configuration);

// What its applier owns.
FieldSet FieldsOf(const Shape& shape, const Value& configuration, const FieldSet& ignored);

// Items come in the configuration's order, and those that it lacks keep their places.
void MergeInto(const Shape& shape, Value& object, const Value& configuration);

// Removes the fields of `dropped` that are in none of `owned`. A declared field counts as a member
// of any set that has something beneath it.
void Prune(const Shape& shape, Value& object, const FieldSet& dropped,
           std::span<const FieldSet* const> owned);

}  // namespace keelson::ownership
