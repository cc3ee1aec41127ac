// SPDX-License-Identifier: Apache-2.0
#include "resources/definition.h"

#include "keelson/meta/selector.h"
#include "keelson/meta/time.h"

namespace keelson::resources {

BuiltinBase::BuiltinBase(const Kind& kind) : definition_{.kind = kind} {
  definition_.strategy.qualified_finalizers = true;
}

BuiltinBase::operator ResourceDefinition() const {
  ResourceDefinition result = definition_;
  if (result.status) {
    result.status->write.unconditional_update = result.strategy.write.unconditional_update;
  }
  result.table.cells = [cells = cells_](const Object& object, absl::Time now) {
    Value::Array row;
    row.reserve(cells.size());
    for (const Cell& cell : cells) row.push_back(cell(object, now));
    return row;
  };
  return result;
}

void BuiltinBase::AddColumn(rest::Column column, Cell cell) {
  definition_.table.columns.push_back(std::move(column));
  cells_.push_back(std::move(cell));
}

void BuiltinBase::AddNameColumn() {
  AddColumn({.name = "Name", .format = "name"},
            [](const Object& object, absl::Time) { return object.metadata().name(); });
}

void BuiltinBase::AddAgeColumn() {
  AddColumn(Text("Age"), [](const Object& object, absl::Time now) {
    return FormatAge(object.metadata().creation_timestamp(), now);
  });
}

rest::WriteRules& BuiltinBase::status_rules() {
  if (!definition_.status) definition_.status.emplace();
  return definition_.status->write;
}

std::string OrNone(std::string text) { return text.empty() ? "<none>" : std::move(text); }

std::string FormatLabels(const StringMap& labels) {
  return OrNone(LabelSelector::Equal(labels).ToString());
}

std::string FormatSelector(const meta::v1::LabelSelector& selector) {
  const absl::StatusOr<LabelSelector> parsed = LabelSelector::From(selector);
  return parsed.ok() ? OrNone(parsed->ToString()) : "<error>";
}

}  // namespace keelson::resources
