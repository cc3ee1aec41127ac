// SPDX-License-Identifier: Apache-2.0
//
// What a definition's schema must be like. Each function takes the JSON form of a root schema.
#pragma once

#include "keelson/rules/field.h"
#include "keelson/runtime/custom_schema.h"

namespace keelson::crd {

using rules::Field;
using structural::Patterns;
using structural::ValidationBudget;

// The keywords that may be used, and how they go together. Returns false if one of them keeps the
// schema from having a structure at all.
bool ValidateSchemaKeywords(const Value& root, bool has_status, const Field& field);

// That every field has a type, outside of `allOf`, `anyOf`, `oneOf` and `not`, and then that the
// defaults are valid.
void ValidateStructuralSchema(const Value& root, Patterns& patterns, ValidationBudget& budget,
                              const Field& field);

// Whether a keyword is there with another value than its zero.
bool UsesKeyword(const Value& schema, std::string_view keyword);

// Required or Invalid, unless the schema's `type` is `wanted`.
void RequireSchemaType(const Value& schema, std::string_view wanted, std::string_view why,
                       const Field& field);

}  // namespace keelson::crd
