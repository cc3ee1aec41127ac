// SPDX-License-Identifier: Apache-2.0
#include "resources/cells.h"

#include <utility>

namespace keelson::resources {

std::string OrNone(std::string text) { return text.empty() ? "<none>" : std::move(text); }

std::string FormatLabels(const StringMap& labels) {
  return OrNone(LabelSelector::Equal(labels).ToString());
}

std::string FormatSelector(const meta::v1::LabelSelector& selector) {
  const absl::StatusOr<LabelSelector> parsed = LabelSelector::From(selector);
  return parsed.ok() ? OrNone(parsed->ToString()) : "<error>";
}

}  // namespace keelson::resources
