// SPDX-License-Identifier: Apache-2.0
#include "testing/simulation/written.h"

#include <algorithm>

#include "base/strings.h"
#include "keelson/api/scheme.h"
#include "keelson/base/json.h"
#include "keelson/runtime/encoding.h"

namespace keelson::testing::simulation {
namespace {

constexpr std::size_t kShownChanges = 3;
constexpr std::size_t kShownValueBytes = 60;

Value StoredValue(const std::string& bytes, const EnvOptions& env) {
  const Format format = DetectFormat(bytes);
  if (format != Format::kProtobuf) return ParseJson(bytes).value_or(Value::Map());
  const GroupVersionKind gvk = PeekKind(bytes, format).value_or(GroupVersionKind());
  const Kind* kind = BuiltinScheme().Find(gvk);
  for (const ResourceDefinition& resource : env.resources) {
    if (resource.kind.gvk == gvk) kind = &resource.kind;
  }
  const absl::StatusOr<Object> object =
      Decode(bytes, format, kind != nullptr ? *kind : KindOf<meta::v1::PartialObjectMetadata>());
  return object.ok() ? ToValue(*object) : Value::Map();
}

std::string Brief(const std::optional<Value>& value) {
  return value ? Abbreviate(ToJson(*value), kShownValueBytes) : "(absent)";
}

}  // namespace

Value Shown(const RecordPtr& record, const EnvOptions& env) {
  if (record == nullptr) return {};
  Value object = StoredValue(record->value, env);
  Value::Map& metadata = object.Ensure("metadata").mutable_map();
  for (const char* field : {"managedFields", "resourceVersion", "generation"})
    metadata.Erase(field);
  if (object["kind"].as_string() != "Secret") return object;
  metadata.Erase("annotations");  // kubectl keeps a copy of the data there.
  if (Value* data = object.Find("data")) {
    Value hidden;
    for (const auto& [key, bytes] : data->as_map()) hidden.Ensure(key) = "(hidden)";
    *data = std::move(hidden);
  }
  return object;
}

Written::Written(const Step& step, const EnvOptions& env)
    : before(Shown(step.before, env)), after(Shown(step.after, env)) {
  const Value& metadata = (after.is_null() ? before : after)["metadata"];
  key = ObjectKey{metadata["namespace"].as_string(), metadata["name"].as_string()}.ToString();
  object = Cat(step.kind, " ", key);
  if (!before.is_null() && !after.is_null()) changes = Diff(before, after);
}

std::string Summary(const std::vector<Difference>& changes) {
  std::string text;
  for (std::size_t i = 0; i < std::min(changes.size(), kShownChanges); ++i) {
    const Difference& change = changes[i];
    Append(text, i > 0 ? "; " : "", change.path, change.before ? " " : " = ",
           change.before ? Cat(Brief(change.before), " -> ") : "", Brief(change.after));
  }
  if (changes.size() > kShownChanges) Append(text, "; ", changes.size() - kShownChanges, " more");
  return text;
}

}  // namespace keelson::testing::simulation
