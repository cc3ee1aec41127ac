// SPDX-License-Identifier: Apache-2.0
#include "crd/serving/columns.h"

#include <cmath>

#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "crd/serving/json_path.h"
#include "keelson/base/json.h"
#include "keelson/meta/time.h"
#include "keelson/runtime/encoding.h"
#include "keelson/server/resource.h"

namespace keelson::crd {
namespace {

struct PrinterColumn {
  std::string type;
  std::optional<JsonPath> path;
};

std::string PlainText(const Value& value) {
  return value.is_string() || value.is_null() ? value.as_string() : ToJson(value);
}

// Null where the value does not suit the column.
Value PrinterCell(const std::string& type, const Value& value, absl::Time now) {
  if (value.is_null()) return {};
  if (type == "string") return PlainText(value);
  if (type == "date" && value.is_string()) {
    const absl::StatusOr<absl::Time> time = ParseRfc3339(value.as_string());
    return time.ok() ? FormatAge(now - *time) : "<invalid>";
  }
  if (type == "integer" && value.is_number())
    return value.is_int() ? value : std::trunc(value.as_double());
  const bool suits =
      (type == "number" && value.is_number()) || (type == "boolean" && value.is_bool());
  return suits ? value : Value();
}

Value::Array PrinterCells(const std::vector<PrinterColumn>& columns, const Object& object,
                          absl::Time now) {
  Value::Array cells{object.metadata().name()};
  Value whole;
  for (const auto& [type, path] : columns) {
    const Value* found = nullptr;
    if (path && path->ReachesIdentity()) {
      if (whole.is_null()) whole = ToValue(object);
      found = path->First(whole);
    } else if (path) {
      found = path->First(object.As<Unstructured>().content());
    }
    cells.push_back(found != nullptr ? PrinterCell(type, *found, now) : Value());
  }
  return cells;
}

}  // namespace

rest::Table CustomTable(const CrdVersion& version) {
  rest::Table table = NameAndAgeTable();
  if (version.additional_printer_columns().empty()) return table;
  table.columns.pop_back();
  std::vector<PrinterColumn> columns;
  for (const auto& column : version.additional_printer_columns()) {
    table.columns.push_back({column.name(), column.type(), column.format(),
                             column.description().empty() ? Cat("The value at ", column.json_path())
                                                          : column.description(),
                             column.priority()});
    columns.push_back({column.type(), JsonPath::Parse(column.json_path())});
  }
  table.cells = [all = std::move(columns)](const Object& object, absl::Time now) {
    return PrinterCells(all, object, now);
  };
  return table;
}

std::vector<rest::SelectableField> CustomSelectableFields(const CrdVersion& version) {
  std::vector<rest::SelectableField> fields;
  for (const auto& field : version.selectable_fields()) {
    const std::string& path = field.json_path();
    if (!path.starts_with('.')) continue;
    fields.push_back({path.substr(1),
                      [path](const Object& object) { return PlainText(ContentAt(object, path)); }});
  }
  return fields;
}

const Value& ContentAt(const Object& object, const std::string& path) {
  const Value* at = &object.As<Unstructured>().content();
  for (const absl::string_view name : absl::StrSplit(path, '.', absl::SkipEmpty())) {
    at = &(*at)[ToStd(name)];
    if (at->is_null()) break;
  }
  return *at;
}

}  // namespace keelson::crd
