// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/base/value.h"
#include "runtime/types/plan.h"

namespace keelson::runtime {

// Says in a field's OpenAPI node what its format asks of names, labels or a selector. What takes a
// CEL rule is left out where the field `repeats`, since the rule's cost would have no bound.
void AddNameFormat(api::Check::Format format, const FieldPlan& field, bool repeats, Value& node);

}  // namespace keelson::runtime
