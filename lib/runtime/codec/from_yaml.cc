// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/from_yaml.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "base/status_code.h"
#include "base/strings.h"
#include "keelson/base/yaml.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/schema.h"
#include "runtime/codec/claimed_kind.h"

namespace keelson {
namespace {

struct Placeholder {
  std::string_view name;
  std::size_t size = 0;  // Of all its text; zero if there is none.
};

// At the start of `text`: "$name" or "${name}".
Placeholder PlaceholderAt(std::string_view text) {
  const std::size_t start = text.starts_with("${") ? 2 : 1;
  if (!text.starts_with('$') || text.size() <= start || !absl::ascii_islower(text[start]))
    return {};
  std::size_t end = start;
  while (end < text.size() && (absl::ascii_isalnum(text[end]) || text[end] == '_')) ++end;
  const std::string_view name = text.substr(start, end - start);
  if (start == 1) return {name, end};
  return text.substr(end).starts_with('}') ? Placeholder{name, end + 1} : Placeholder();
}

const Schema* SchemaOfMember(const Schema* object, const std::string& key) {
  if (object == nullptr) return nullptr;
  const auto found = object->properties.find(key);
  return found != object->properties.end() ? found->second.schema : object->additional;
}

// Puts arguments in the place of their placeholders. What it has put in, it does not look at.
class ArgumentFiller {
 public:
  explicit ArgumentFiller(YamlArguments arguments)
      : arguments_(arguments), used_(arguments.size()) {}

  // `schema` is null where the type is unknown.
  absl::Status Fill(Value& value, const Schema* schema) {
    if (value.is_map()) return FillMembers(value.mutable_map(), schema);
    if (value.is_array()) {
      for (Value& item : value.mutable_array()) {
        KEELSON_RETURN_IF_ERROR(Fill(item, schema != nullptr ? schema->items : nullptr));
      }
    } else if (value.is_string()) {
      KEELSON_ASSIGN_OR_RETURN(value, Filled(value.as_string(), schema));
    }
    return absl::OkStatus();
  }

  absl::Status CheckAllUsed() const {
    const auto unused = std::find(used_.begin(), used_.end(), false);
    if (unused == used_.end()) return absl::OkStatus();
    return BadRequestError(Cat("the argument ",
                               Quote(arguments_.begin()[unused - used_.begin()].name),
                               " has no placeholder, or is given twice"));
  }

 private:
  absl::Status FillMembers(Value::Map& map, const Schema* schema) {
    for (Value::Map::Member& member : map.TakeMembers()) {
      KEELSON_ASSIGN_OR_RETURN(const std::string key, Spelled(member.first));
      if (map.Find(key) != nullptr) return BadRequestError(Cat("duplicate field ", Quote(key)));
      KEELSON_RETURN_IF_ERROR(Fill(member.second, SchemaOfMember(schema, key)));
      map[key] = std::move(member.second);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Value> Filled(const std::string& text, const Schema* schema) {
    if (const Placeholder whole = PlaceholderAt(text); whole.size == text.size() && !text.empty()) {
      KEELSON_ASSIGN_OR_RETURN(const Value* argument, Find(whole.name));
      const bool wants_text = schema != nullptr && schema->type == Schema::Type::kString;
      if (!wants_text || !(argument->is_number() || argument->is_bool())) return *argument;
    }
    KEELSON_ASSIGN_OR_RETURN(std::string spelled, Spelled(text));
    return Value(std::move(spelled));
  }

  absl::StatusOr<std::string> Spelled(std::string_view text) {
    std::string result;
    while (!text.empty()) {
      const bool escaped = text.starts_with('$') && PlaceholderAt(text.substr(1)).size > 0;
      const Placeholder placeholder = PlaceholderAt(text);
      if (placeholder.size == 0) {
        result += text.front();
        text.remove_prefix(escaped ? 2 : 1);
        continue;
      }
      KEELSON_ASSIGN_OR_RETURN(const Value* argument, Find(placeholder.name));
      if (argument->is_null() || argument->is_array() || argument->is_map()) {
        return BadRequestError(Cat("the argument ", Quote(placeholder.name), " is of type ",
                                   TypeName(argument->type()), ", and cannot be part of a string"));
      }
      result += argument->is_string() ? argument->as_string() : ToJson(*argument);
      text.remove_prefix(placeholder.size);
    }
    return result;
  }

  absl::StatusOr<const Value*> Find(std::string_view name) {
    for (std::size_t i = 0; i < used_.size(); ++i) {
      if (arguments_.begin()[i].name != name) continue;
      used_[i] = true;
      return &arguments_.begin()[i].value;
    }
    return BadRequestError(
        Cat("the placeholder $", name, " has no argument; for that text, write $$", name));
  }

  const YamlArguments arguments_;
  std::vector<bool> used_;
};

absl::Status RefuseReported(const DecodeReport& report) {
  if (!report.unknown_fields.empty()) {
    return BadRequestError(Cat("unknown field ", Quote(report.unknown_fields.front())));
  }
  if (report.duplicate_fields.empty()) return absl::OkStatus();
  return BadRequestError(Cat("duplicate field ", Quote(report.duplicate_fields.front())));
}

absl::StatusOr<Value> ParseAndFill(std::string_view yaml, YamlArguments arguments,
                                   const Schema* schema) {
  DecodeReport report;
  absl::StatusOr<Value> value = ParseYaml(yaml, {.duplicates = &report.duplicate_fields});
  if (!value.ok()) return BadRequestError(ToStd(value.status().message()));
  KEELSON_RETURN_IF_ERROR(RefuseReported(report));
  if (arguments.size() == 0) return value;
  ArgumentFiller filler(arguments);
  KEELSON_RETURN_IF_ERROR(filler.Fill(*value, schema));
  KEELSON_RETURN_IF_ERROR(filler.CheckAllUsed());
  return value;
}

absl::Status CheckClaim(const Value& value, const char* field, const std::string& actual) {
  const Value* claimed = value.Find(field);
  if (claimed == nullptr || *claimed == Value(actual)) return absl::OkStatus();
  return BadRequestError(
      Cat(field, " is ", Abbreviate(ToJson(*claimed)), ", and not ", Quote(actual)));
}

absl::Status ReadMessageYaml(std::string_view yaml, YamlArguments arguments,
                             google::protobuf::Message& message) {
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  KEELSON_ASSIGN_OR_RETURN(const Value value, ParseAndFill(yaml, arguments, &SchemaOf(type)));
  if (value.is_null()) return absl::OkStatus();
  if (const GroupVersionKind& gvk = KindOf(type).gvk; !gvk.version.empty()) {
    KEELSON_RETURN_IF_ERROR(CheckClaim(value, "kind", gvk.kind));
    KEELSON_RETURN_IF_ERROR(CheckClaim(value, "apiVersion", gvk.api_version()));
  }
  DecodeReport report;
  KEELSON_RETURN_IF_ERROR(FromValue(value, message, &report));
  return RefuseReported(report);
}

}  // namespace

absl::Status internal::ReadYaml(std::string_view yaml, YamlArguments arguments,
                                google::protobuf::Message& message) {
  return Explained(Cat("the YAML of a ", message.GetDescriptor()->name()),
                   ReadMessageYaml(yaml, arguments, message));
}

absl::Status internal::ReadYaml(std::string_view yaml, YamlArguments arguments,
                                Unstructured& object) {
  KEELSON_ASSIGN_OR_RETURN(const Value value, ParseAndFill(yaml, arguments, nullptr));
  KEELSON_ASSIGN_OR_RETURN(const GroupVersionKind gvk, runtime::ClaimedKind(value));
  if (gvk.kind.empty() || gvk.version.empty()) {
    return BadRequestError("the YAML of an Unstructured needs its kind and apiVersion");
  }
  DecodeReport report;
  KEELSON_ASSIGN_OR_RETURN(Object read, FromValue(value, Kind{.gvk = gvk}, &report));
  object = std::move(read.As<Unstructured>());
  return RefuseReported(report);
}

}  // namespace keelson
