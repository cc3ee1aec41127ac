// SPDX-License-Identifier: Apache-2.0
#include "keelson/cel/type.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "base/strings.h"
#include "cel/syntax/lexer.h"

namespace keelson::cel {

struct Type::Details {
  std::string name;
  std::vector<Type> parameters;
  Fields fields;
  Traits traits;
};

Type::Type(Kind kind, Details details)
    : kind_(kind), details_(std::make_shared<const Details>(std::move(details))) {}

Type Type::List(Type item) { return {Kind::kList, {.parameters = {std::move(item)}}}; }

Type Type::Map(Type key, Type value) {
  return {Kind::kMap, {.parameters = {std::move(key), std::move(value)}}};
}

Type Type::Optional(Type value) { return {Kind::kOptional, {.parameters = {std::move(value)}}}; }

Type Type::Object(std::string name, const std::map<std::string, Type>& fields) {
  Details details{.name = std::move(name)};
  for (const auto& [json_name, type] : fields) {
    if (const auto escaped = EscapeFieldName(json_name)) {
      details.fields[*escaped] = {json_name, type};
    }
  }
  return {Kind::kObject, std::move(details)};
}

Type Type::Record(std::string name, Fields fields) {
  return {Kind::kObject, {.name = std::move(name), .fields = std::move(fields)}};
}

Type Type::Opaque(std::string name) { return {Kind::kOpaque, {.name = std::move(name)}}; }
Type Type::TypeOf(Type type) { return {Kind::kType, {.parameters = {std::move(type)}}}; }
Type Type::Parameter(std::string name) { return {Kind::kParameter, {.name = std::move(name)}}; }

Type Type::With(Traits traits) const {
  Details details = details_ != nullptr ? *details_ : Details();
  details.traits = std::move(traits);
  return {kind_, std::move(details)};
}

std::string_view Type::name() const {
  switch (kind_) {
    case Kind::kDyn:
      return "dyn";
    case Kind::kAny:
      return "google.protobuf.Any";
    case Kind::kNull:
      return "null_type";
    case Kind::kBool:
      return "bool";
    case Kind::kInt:
      return "int";
    case Kind::kUint:
      return "uint";
    case Kind::kDouble:
      return "double";
    case Kind::kString:
      return "string";
    case Kind::kBytes:
      return "bytes";
    case Kind::kTimestamp:
      return "google.protobuf.Timestamp";
    case Kind::kDuration:
      return "google.protobuf.Duration";
    case Kind::kList:
      return "list";
    case Kind::kMap:
      return "map";
    case Kind::kOptional:
      return "optional_type";
    case Kind::kType:
      return "type";
    default:
      return details_->name;
  }
}

std::span<const Type> Type::parameters() const {
  return details_ != nullptr ? details_->parameters : std::span<const Type>();
}

const Type::Fields& Type::fields() const {
  static const auto* const kNone = new Fields();
  return details_ != nullptr ? details_->fields : *kNone;
}

const Type::Field* Type::FindField(std::string_view spelling) const {
  auto found = fields().find(spelling);
  if (found == fields().end() && IsReservedWord(spelling)) {
    found = fields().find(Cat("__", spelling, "__"));
  }
  return found != fields().end() ? &found->second : nullptr;
}

const Type::Traits& Type::traits() const {
  static const auto* const kNone = new Traits();
  return details_ != nullptr ? details_->traits : *kNone;
}

std::string Type::ToString() const {
  if (kind_ == Kind::kTimestamp) return "timestamp";
  if (kind_ == Kind::kDuration) return "duration";
  if (kind_ == Kind::kNull) return "null";
  std::string text(name());
  const char* separator = "(";
  for (const Type& parameter : parameters()) {
    Append(text, std::exchange(separator, ", "), parameter.ToString());
  }
  return parameters().empty() ? text : text + ")";
}

bool operator==(const Type& a, const Type& b) {
  return a.kind_ == b.kind_ && a.name() == b.name() &&
         std::ranges::equal(a.parameters(), b.parameters());
}

std::optional<std::string> EscapeFieldName(std::string_view json_name) {
  const auto is_allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '.' || c == '-' || c == '/';
  };
  if (json_name.empty() || absl::ascii_isdigit(json_name[0]) ||
      !std::ranges::all_of(json_name, is_allowed)) {
    return std::nullopt;
  }
  if (IsReservedWord(json_name)) return Cat("__", json_name, "__");
  return absl::StrReplaceAll(
      ToAbsl(json_name),
      {{"__", "__underscores__"}, {".", "__dot__"}, {"-", "__dash__"}, {"/", "__slash__"}});
}

}  // namespace keelson::cel
