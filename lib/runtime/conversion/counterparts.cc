// SPDX-License-Identifier: Apache-2.0
#include "runtime/conversion/counterparts.h"

#include <set>
#include <utility>

#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/runtime/version.h"
#include "runtime/types/annotations.h"

namespace keelson {
namespace runtime {
namespace {

struct Counterpart {
  const FieldPlan* field = nullptr;  // Null if there is none.
  std::string json_path;             // ".source.database".
};

Counterpart CounterpartOf(const FieldPlan& own, const MessagePlan& stored) {
  const FieldRules& rules = RulesOf(*own.descriptor);
  const std::string path =
      rules.has_stored_as() ? rules.stored_as() : std::string(own.descriptor->name());
  Counterpart result;
  const MessagePlan* holder = &stored;
  for (const absl::string_view name : absl::StrSplit(path, '.')) {
    const FieldDescriptor* found =
        holder != nullptr ? holder->descriptor->FindFieldByName(std::string(name)) : nullptr;
    result.field = found != nullptr ? holder->Search(found->number()) : nullptr;
    if (result.field == nullptr) return {};
    if (result.field->json != FieldRules::INLINE) Append(result.json_path, ".", result.field->name);
    holder = result.field->shape == FieldPlan::Shape::kSingle ? result.field->message : nullptr;
  }
  return result;
}

using MetPlans = std::set<std::pair<const MessagePlan*, const MessagePlan*>>;

absl::Status AddStoredNamesWithin(const MessagePlan& own, const MessagePlan& stored, MetPlans& met,
                                  FieldConverter::Builder& builder) {
  if (&own == &stored || !met.emplace(&own, &stored).second) return absl::OkStatus();
  for (const FieldPlan& field : own.fields) {
    const FieldPlan* other = CounterpartOf(field, stored).field;
    if (const FieldRules& rules = RulesOf(*field.descriptor); rules.has_stored_as()) {
      if (other == nullptr) {
        return absl::InvalidArgumentError(Cat(field.descriptor->full_name(), ": its `stored_as`, ",
                                              Quote(rules.stored_as()), ", is no field of ",
                                              stored.descriptor->full_name()));
      }
      builder.Add(*own.descriptor, *stored.descriptor,
                  {{std::string(field.descriptor->name()), rules.stored_as()}});
    }
    if (other != nullptr && field.element().message != nullptr &&
        other->element().message != nullptr) {
      KEELSON_RETURN_IF_ERROR(
          AddStoredNamesWithin(*field.element().message, *other->element().message, met, builder));
    }
  }
  return absl::OkStatus();
}

// `path` is not empty.
std::string OwnPathOf(const MessagePlan& own, const MessagePlan& stored, const std::string& path) {
  if (&own == &stored) return path;
  for (const FieldPlan& field : own.fields) {
    const auto [other, start] = CounterpartOf(field, stored);
    if (other == nullptr || !path.starts_with(start)) continue;
    const std::string name = field.json == FieldRules::INLINE ? "" : "." + field.name;
    const std::string rest = path.substr(start.size());
    if (rest.empty() || rest[0] == '[') return name + rest;
    if (rest[0] != '.') continue;
    if (field.shape == FieldPlan::Shape::kMap) return name + rest;
    if (field.message == nullptr || other->message == nullptr) continue;
    const std::string inner = OwnPathOf(*field.message, *other->message, rest);
    if (!inner.empty()) return name + inner;
  }
  return "";
}

}  // namespace

const Descriptor* FindVersionMessage(const Descriptor& stored, const std::string& name) {
  return stored.file()->pool()->FindMessageTypeByName(name.substr(name.starts_with('.') ? 1 : 0));
}

std::string MissingVersionFault(const std::string& name) {
  return Cat("its version ", Quote(name),
             " is no message here; give its full name, and its file to the same keelson_add_types");
}

absl::Status AddStoredNames(const Descriptor& version, const Descriptor& stored,
                            FieldConverter::Builder& builder) {
  MetPlans met;
  return AddStoredNamesWithin(PlanOf(version), PlanOf(stored), met, builder);
}

}  // namespace runtime

std::string PathInVersion(const google::protobuf::Descriptor& version,
                          const google::protobuf::Descriptor& stored, const std::string& path) {
  if (path.empty()) return "";
  return runtime::OwnPathOf(runtime::PlanOf(version), runtime::PlanOf(stored), path);
}

}  // namespace keelson
