// SPDX-License-Identifier: Apache-2.0
//
// A message's fields, by reflection.
#pragma once

#include <functional>
#include <string>

#include "keelson/meta/field_error.h"
#include "runtime/types/plan.h"

namespace keelson::runtime {

// False when the field is unset or an empty list or map, and when it is zero and that is the same.
bool HasContent(const Message& message, const FieldPlan& field);

// Copies a scalar field, or appends a list of scalars. The fields have one C++ type.
void CopyScalars(const Message& from, const FieldDescriptor* source, Message& to,
                 const FieldDescriptor* target);

// The path of a field of the message at `parent`.
FieldPath PathOfField(const FieldPath& parent, const FieldPlan& field);

// The key of a map's entry.
std::string KeyOfEntry(const Message& entry);

// Visits the message that a field holds, or each of those in its list, or its map's values.
void VisitMessages(const Message& message, const FieldPlan& field, const FieldPath& path,
                   const std::function<void(const Message&, const FieldPath&)>& visit);

}  // namespace keelson::runtime
