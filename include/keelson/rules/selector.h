// SPDX-License-Identifier: Apache-2.0
//
// Older servers did not check the values in a selector's expressions. An object that was stored
// with a bad one must stay editable, so an update of it may have any values.
#pragma once

#include "keelson/rules/field.h"

namespace keelson::rules {

// Whether ValidateLabelSelector finds nothing wrong.
bool IsValidSelector(const meta::v1::LabelSelector& selector);

// Field::Selector, which passes over the expressions' values if `any_values`.
void ValidateSelector(const meta::v1::LabelSelector& selector, bool any_values, const Field& field);

}  // namespace keelson::rules
