// SPDX-License-Identifier: Apache-2.0
#include "apiserver/replies/table.h"

#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/base/yaml.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/encoding.h"

namespace keelson::apiserver {
namespace {

Value::Array ColumnDefinitions(const rest::Table& table) {
  const std::vector<rest::Column> fallback = {
      {.name = "Name", .format = "name", .description = "The object's name."},
      {.name = "Created At", .type = "date", .description = "When the object was created."}};
  Value::Array definitions;
  for (const rest::Column& column : table.columns.empty() ? fallback : table.columns) {
    definitions.emplace_back(Value::Map{{"name", column.name},
                                        {"type", column.type},
                                        {"format", column.format},
                                        {"description", column.description},
                                        {"priority", column.priority}});
  }
  return definitions;
}

Value::Array FallbackCells(const ObjectMeta& metadata) {
  return {metadata.name(), ToValue(metadata.creation_timestamp())};
}

}  // namespace

absl::StatusOr<TableWriter> TableWriter::Create(const Exchange& exchange) {
  const std::string_view asked = exchange.info.query.Text("includeObject");
  if (asked.empty() || asked == "Metadata") return TableWriter(exchange, Include::kMetadata);
  if (asked == "Object") return TableWriter(exchange, Include::kObject);
  if (asked == "None") return TableWriter(exchange, Include::kNone);
  return BadRequestError(Cat("includeObject must be Metadata, Object or None, not ", Quote(asked)));
}

TableWriter::TableWriter(const Exchange& exchange, Include include)
    : endpoint_(exchange.endpoint),
      clock_(exchange.options.clock),
      api_version_(Cat("meta.k8s.io/", exchange.representation.table_version)),
      include_(include) {}

absl::StatusOr<std::string> TableWriter::Write(const SharedObject& item) {
  KEELSON_ASSIGN_OR_RETURN(const auto object, endpoint_->ToOwn(item).object());
  meta::v1::ListMeta metadata;
  metadata.set_resource_version(object->metadata().resource_version());
  std::string out = Head(metadata);
  KEELSON_RETURN_IF_ERROR(AppendRow(item, *object, out));
  out += "]}";
  return out;
}

absl::Status TableWriter::AppendRow(const SharedObject& item, std::string& out) const {
  KEELSON_ASSIGN_OR_RETURN(const auto object, endpoint_->ToOwn(item).object());
  return AppendRow(item, *object, out);
}

std::string TableWriter::Head(const meta::v1::ListMeta& metadata) {
  Value columns;
  if (!std::exchange(columns_written_, true)) columns = ColumnDefinitions(endpoint_->route.table);
  return Cat(R"({"kind":"Table","apiVersion":")", api_version_, R"(","metadata":)",
             ToJson(metadata), R"(,"columnDefinitions":)", ToJson(columns), R"(,"rows":[)");
}

absl::Status TableWriter::AppendRow(const SharedObject& item, const Object& object,
                                    std::string& out) const {
  const rest::Table& table = endpoint_->route.table;
  const Value cells =
      table.columns.empty() ? FallbackCells(object.metadata()) : table.cells(object, clock_->Now());
  Append(out, R"({"cells":)", ToJson(cells));
  if (const std::string why = table.completed ? table.completed(object) : ""; !why.empty()) {
    const Value condition = Value::Map{{"type", "Completed"},
                                       {"status", "True"},
                                       {"reason", why},
                                       {"message", "It has run to its end."}};
    Append(out, R"(,"conditions":[)", ToJson(condition), "]");
  }
  out += R"(,"object":)";
  if (include_ == Include::kObject) {
    const SharedObject whole = endpoint_->ToWire(item);
    KEELSON_ASSIGN_OR_RETURN(const std::string_view json, whole.Encode(Format::kJson));
    out += json;
  } else if (include_ == Include::kMetadata) {
    Append(out, R"({"kind":"PartialObjectMetadata","apiVersion":")", api_version_,
           R"(","metadata":)", ToJson(object.metadata()), "}");
  } else {
    out += "null";
  }
  out += '}';
  return absl::OkStatus();
}

TableEncoder::TableEncoder(TableWriter writer, Format format, rest::ListResult list)
    : writer_(std::move(writer)), format_(format), list_(std::move(list)) {}

absl::StatusOr<bool> TableEncoder::Next(std::string& out, std::size_t size) {
  if (next_ == 0) KEELSON_RETURN_IF_ERROR(AppendHead(out));
  while (next_ < list_.items.size()) {
    KEELSON_RETURN_IF_ERROR(AppendNextRow(out));
    if (++next_ < list_.items.size() && out.size() >= size) return true;
  }
  if (format_ == Format::kJson) out += "]}\n";
  return false;
}

absl::Status TableEncoder::AppendHead(std::string& out) {
  const std::string head = writer_.Head(list_.metadata);
  if (format_ == Format::kJson) {
    out += head;
    return absl::OkStatus();
  }
  KEELSON_ASSIGN_OR_RETURN(Value table, ParseJson(Cat(head, "]}")));
  table.mutable_map().Erase("rows");
  Append(out, ToYaml(table), list_.items.empty() ? "rows: []\n" : "rows:\n");
  return absl::OkStatus();
}

absl::Status TableEncoder::AppendNextRow(std::string& out) {
  if (format_ == Format::kJson) {
    if (next_ > 0) out += ',';
    return writer_.AppendRow(list_.items[next_], out);
  }
  std::string row = "[";
  KEELSON_RETURN_IF_ERROR(writer_.AppendRow(list_.items[next_], row));
  KEELSON_ASSIGN_OR_RETURN(const Value rows, ParseJson(row += ']'));
  out += ToYaml(rows);
  return absl::OkStatus();
}

}  // namespace keelson::apiserver
