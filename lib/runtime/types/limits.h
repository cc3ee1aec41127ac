// SPDX-License-Identifier: Apache-2.0
//
// What a field's Check says, as OpenAPI's keywords. Where a node has a limit already, the tighter
// one stays.
#pragma once

#include <string_view>

#include "keelson/base/value.h"
#include "runtime/types/plan.h"

namespace keelson::runtime {

// An integer, if it is one.
Value BoundValue(double bound);

// Whether it is one of OpenAPI's, and not one of Kubernetes' rules for names.
inline bool IsOpenApiFormat(api::Check::Format format) { return format >= api::Check::URI; }

// Of a field's node: itself, or the node of its items.
Value& ElementNode(const FieldPlan& field, Value& node);

// `min` and `max`.
void AddBounds(const api::Check& check, Value& element);
// The other limits on numbers, and those on text and on sizes.
void AddLimits(const api::Check& check, const FieldPlan& field, Value& node);

void RaiseLimit(Value& node, std::string_view keyword, const Value& least);
void LowerLimit(Value& node, std::string_view keyword, const Value& most);

void AddCelRules(const google::protobuf::RepeatedPtrField<api::Rule>& rules, Value& node);

}  // namespace keelson::runtime
