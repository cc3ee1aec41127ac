// SPDX-License-Identifier: Apache-2.0
#include "runtime/json/kept_json.h"

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "base/json_stream.h"
#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/meta/lossless.pb.h"
#include "keelson/meta/v1/types.pb.h"
#include "keelson/runtime/string_formats.h"
#include "runtime/json/message_to_json.h"
#include "runtime/protobuf/empty_mark.h"
#include "runtime/types/annotations.h"
#include "runtime/types/forms.h"

namespace keelson::runtime {
namespace {

// No .proto file may declare this number.
constexpr std::uint32_t kKeptRecord = 19998;
// The fields of a record. All have kKeptText. A member has kKeptKey, an integer kKeptKey and
// kKeptItem, and a spelling kKeptFields.
constexpr std::uint32_t kKeptText = 1;
constexpr std::uint32_t kKeptKey = 2;
constexpr std::uint32_t kKeptItem = 3;
constexpr std::uint32_t kKeptFields = 4;

std::string TextOfToken(const JsonToken& token) {
  if (token.type == JsonToken::Type::kNull) return "null";
  return token.type == JsonToken::Type::kString ? ToJson(Value(token.text))
                                                : std::string(token.text);
}

bool RecordHas(std::string_view record, std::uint32_t part) {
  return FindWireField(record, part).number != 0;
}

// All that a declared field is left out of JSON for.
bool IsNothing(std::string_view json) {
  return json == "null" || json == "[]" || json == "{}" || json == "0" || json == "\"\"";
}

// The declared fields, which come first.
std::string_view DeclaredPart(std::string_view bytes) {
  std::size_t size = 0;
  WireReader reader(bytes);
  for (WireField written; reader.Next(written); size += written.whole.size()) {
    if (written.number == kKeptRecord || written.number == kGivenEmptyMark) break;
  }
  return bytes.substr(0, size);
}

Value* ItemOf(Value& collection, std::string_view item) {
  if (collection.is_map()) return collection.Find(item);
  if (!collection.is_array()) return &collection;
  std::size_t index = 0;
  if (!absl::SimpleAtoi(ToAbsl(item), &index) || index >= collection.as_array().size()) {
    return nullptr;
  }
  return &collection.mutable_array()[index];
}

void RestoreRecord(const MessagePlan& plan, std::string_view bytes, std::string_view record,
                   Value& json) {
  const std::string_view text = FindWireField(record, kKeptText).bytes;
  const std::string_view key = FindWireField(record, kKeptKey).bytes;
  absl::StatusOr<Value> kept = ParseJson(text);
  if (!kept.ok()) return;
  if (RecordHas(record, kKeptFields)) {
    if (FindWireField(record, kKeptFields).bytes == DeclaredPart(bytes)) json = *std::move(kept);
  } else if (RecordHas(record, kKeptItem)) {
    Value* field = plan.form == Form::kObject ? json.Find(key) : &json;
    Value* number = field ? ItemOf(*field, FindWireField(record, kKeptItem).bytes) : nullptr;
    if (number != nullptr && number->as_double() == kept->as_double()) *number = *std::move(kept);
  } else if (json.is_map() && json[key].is_null() &&
             (IsNothing(text) || !plan.members.contains(key))) {
    json.Ensure(key) = *std::move(kept);
  }
}

// `index` counts the items of a list.
void RestoreElement(const FieldPlan& field, std::string_view bytes, std::size_t index,
                    Value& json) {
  if (field.shape == FieldPlan::Shape::kSingle) return RestoreKeptJson(*field.message, bytes, json);
  if (field.shape == FieldPlan::Shape::kList) {
    if (index >= json.as_array().size()) return;
    return RestoreKeptJson(*field.message, bytes, json.mutable_array()[index]);
  }
  if (Value* value = json.Find(FindWireField(bytes, 1).bytes)) {
    RestoreKeptJson(*field.map_value().message, FindWireField(bytes, 2).bytes, *value);
  }
}

void AddRequiredCollections(const MessagePlan& plan, Value& json) {
  for (const FieldPlan& field : plan.fields) {
    if (field.shape == FieldPlan::Shape::kSingle || !RulesOf(*field.descriptor).required() ||
        json.Find(field.name) != nullptr) {
      continue;
    }
    json.Ensure(field.name) =
        field.shape == FieldPlan::Shape::kList ? Value(Value::Array()) : Value(Value::Map());
  }
}

}  // namespace

bool IsLossless(const MessagePlan& root) {
  return root.descriptor->file()->options().GetExtension(api::lossless);
}

bool KeepsJsonInside(const MessagePlan& plan) {
  return plan.descriptor != meta::v1::ObjectMeta::descriptor();
}

bool IsOpenEnded(const MessagePlan& plan) {
  return plan.descriptor->options().GetExtension(api::open_ended);
}

void KeepMember(std::string& out, std::string_view key, std::string_view json) {
  const std::size_t opened = OpenField(out, kKeptRecord);
  AppendBytesField(out, kKeptText, json);
  AppendBytesField(out, kKeptKey, key);
  CloseField(out, opened);
}

void KeepMember(std::string& out, std::string_view key, const JsonToken& token) {
  KeepMember(out, key, TextOfToken(token));
}

void KeepInteger(std::string& out, const FieldPlan& field, std::string_view item,
                 std::string_view digits) {
  const std::size_t opened = OpenField(out, kKeptRecord);
  AppendBytesField(out, kKeptText, digits);
  AppendBytesField(out, kKeptKey, field.name);
  AppendBytesField(out, kKeptItem, item);
  CloseField(out, opened);
}

void KeepSpelling(std::string& out, std::size_t start, const MessagePlan& plan,
                  const JsonToken& token) {
  const std::string fields = out.substr(start);
  const std::string text = TextOfToken(token);
  if (ToJson(SerializedToValue(plan, fields, {})) == text) return;
  const std::size_t opened = OpenField(out, kKeptRecord);
  AppendBytesField(out, kKeptText, text);
  AppendBytesField(out, kKeptFields, fields);
  CloseField(out, opened);
}

bool AppendStandIn(std::string& out, Form form, const JsonToken& token) {
  const bool is_text = token.type == JsonToken::Type::kString;
  if (form == Form::kIntOrString && token.type == JsonToken::Type::kNumber &&
      ParseJsonInt(token.text)) {
    AppendNumberField(out, 1, WireType::kVarint, 1);
    AppendBytesField(out, 3, token.text);
    return true;
  }
  // The pattern of a quantity allows any exponent, such as "1e1.5".
  if (form == Form::kQuantity && is_text && !token.text.empty() &&
      token.text.find_first_not_of("0123456789+-.eE") == std::string_view::npos) {
    AppendBytesField(out, 1, token.text);
    return true;
  }
  if (form == Form::kTime && is_text && FindFormat("date-time")(std::string(token.text))) {
    AppendFieldsOfText(out, form, absl::AsciiStrToUpper(ToAbsl(token.text))).IgnoreError();
    return true;
  }
  return false;
}

bool HasKeptMember(const Message& message, std::string_view key) {
  using google::protobuf::UnknownField;
  const auto& unknown = message.GetReflection()->GetUnknownFields(message);
  for (int i = 0; i < unknown.field_count(); ++i) {
    const UnknownField& field = unknown.field(i);
    if (std::cmp_not_equal(field.number(), kKeptRecord) ||
        field.type() != UnknownField::TYPE_LENGTH_DELIMITED) {
      continue;
    }
    const std::string_view record = field.length_delimited();
    if (FindWireField(record, kKeptKey).bytes == key && !RecordHas(record, kKeptItem)) return true;
  }
  return false;
}

void RestoreKeptJson(const MessagePlan& plan, std::string_view bytes, Value& json) {
  if (!KeepsJsonInside(plan)) return;
  std::vector<std::string_view> records;
  const FieldPlan* previous = nullptr;
  std::size_t index = 0;
  WireReader reader(bytes);
  for (WireField written; reader.Next(written); written = {}) {
    if (written.number == kKeptRecord) records.push_back(written.bytes);
    const FieldPlan* field = plan.Find(written);
    if (field == nullptr || field->element().message == nullptr) continue;
    index = std::exchange(previous, field) == field ? index + 1 : 0;
    const bool is_member = plan.form == Form::kObject && field->json != FieldRules::INLINE;
    if (Value* part = is_member ? json.Find(field->name) : &json) {
      RestoreElement(*field, written.bytes, index, *part);
    }
  }
  // Here a kind's name may end in "List" by chance, and its `items` be a field like any other.
  if (plan.items != nullptr && json["items"] == Value::Array()) json.mutable_map().Erase("items");
  // After a MergeFrom there may be two for one member, and then the later counts.
  for (; !records.empty(); records.pop_back()) RestoreRecord(plan, bytes, records.back(), json);
  if (plan.form == Form::kObject && json.is_map()) AddRequiredCollections(plan, json);
}

}  // namespace keelson::runtime
