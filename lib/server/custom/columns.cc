// SPDX-License-Identifier: Apache-2.0
#include <cmath>

#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/meta/time.h"
#include "keelson/runtime/encoding.h"
#include "keelson/server/custom.h"
#include "server/custom/content.h"
#include "server/custom/json_path.h"

namespace keelson::custom {
namespace {

struct ParsedColumn {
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

Value::Array PrinterCells(const std::vector<ParsedColumn>& columns, const Object& object,
                          absl::Time now) {
  Value::Array cells{object.metadata().name()};
  Value whole;
  for (const auto& [type, path] : columns) {
    const Value* found = nullptr;
    if (path && (object.message() != nullptr || path->ReachesIdentity())) {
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

rest::Table TableOf(const Value& version) {
  rest::Table table = NameAndAgeTable();
  const Value::Array& printed = version["additionalPrinterColumns"].as_array();
  if (printed.empty()) return table;
  table.columns.pop_back();
  std::vector<ParsedColumn> columns;
  for (const Value& column : printed) {
    const std::string& path = column["jsonPath"].as_string();
    const std::string& description = column["description"].as_string();
    table.columns.push_back({column["name"].as_string(), column["type"].as_string(),
                             column["format"].as_string(),
                             description.empty() ? Cat("The value at ", path) : description,
                             static_cast<int>(column["priority"].as_int())});
    columns.push_back({column["type"].as_string(), JsonPath::Parse(path)});
  }
  table.cells = [all = std::move(columns)](const Object& object, absl::Time now) {
    return PrinterCells(all, object, now);
  };
  return table;
}

std::vector<rest::SelectableField> SelectableFieldsOf(const Value& version) {
  std::vector<rest::SelectableField> fields;
  for (const Value& field : version["selectableFields"].as_array()) {
    const std::string& path = field["jsonPath"].as_string();
    if (!path.starts_with('.')) continue;
    fields.push_back({path.substr(1),
                      [path](const Object& object) { return PlainText(ContentAt(object, path)); }});
  }
  return fields;
}

Value ContentAt(const Object& object, const std::string& path) {
  if (path.empty()) return {};
  const Value of_message = object.message() != nullptr ? ToValue(object) : Value();
  const Value* at =
      object.message() != nullptr ? &of_message : &object.As<Unstructured>().content();
  for (const absl::string_view name : absl::StrSplit(path, '.', absl::SkipEmpty())) {
    at = &(*at)[ToStd(name)];
    if (at->is_null()) break;
  }
  return *at;
}

}  // namespace keelson::custom
