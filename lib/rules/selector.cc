// SPDX-License-Identifier: Apache-2.0
#include "keelson/rules/selector.h"

namespace keelson::rules {

bool IsValidSelector(const meta::v1::LabelSelector& selector) {
  FieldErrors errors;
  Field(errors).Selector(selector);
  return errors.empty();
}

void ValidateSelector(const meta::v1::LabelSelector& selector, bool any_values,
                      const Field& field) {
  if (!any_values) return field.Selector(selector);
  // How many values there are still counts, and the empty one is valid.
  meta::v1::LabelSelector blanked = selector;
  for (meta::v1::LabelSelectorRequirement& expression : *blanked.mutable_match_expressions()) {
    for (std::string& value : *expression.mutable_values()) value.clear();
  }
  field.Selector(blanked);
}

}  // namespace keelson::rules
