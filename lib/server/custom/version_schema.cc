// SPDX-License-Identifier: Apache-2.0
#include <algorithm>

#include "keelson/base/status_macros.h"
#include "keelson/rules/field.h"
#include "keelson/runtime/encoding.h"
#include "keelson/server/custom.h"

namespace keelson::custom {
namespace {

using structural::CustomSchema;
using structural::ValidationBudget;

const Value& CustomContent(const Object& object) { return object.As<Unstructured>().content(); }

// Whether the rules need the apiVersion, kind and metadata, which are held apart from the content.
bool ConstrainsIdentity(const Value& source) {
  for (const char* name : {"apiVersion", "kind", "metadata"}) {
    if (std::ranges::count(source["required"].as_array(), Value(name)) > 0) return true;
    for (const auto& keyword : source["properties"][name].as_map()) {
      if (!rules::IsAnyOf(keyword.first, {"type", "description"})) return true;
    }
  }
  return std::ranges::any_of(source.as_map(), [](const auto& keyword) {
    return rules::IsAnyOf(keyword.first, {"allOf", "anyOf", "oneOf", "not", "enum", "minProperties",
                                          "maxProperties"});
  });
}

}  // namespace

absl::StatusOr<std::shared_ptr<const VersionSchema>> VersionSchema::Compile(
    const Value& version, bool prunes, structural::Patterns& patterns) {
  const Value& source = version["schema"]["openAPIV3Schema"];
  auto result = std::make_shared<VersionSchema>();
  KEELSON_ASSIGN_OR_RETURN(result->root_, CustomSchema::Compile(source, patterns));
  CustomSchema& root = *result->root_;
  result->prunes_ = prunes;
  root.preserve_unknown = root.preserve_unknown || !result->prunes_;
  root.embedded_resource = false;
  result->constrains_identity_ = ConstrainsIdentity(source);
  result->rules_ = cel::RuleSet::FromSchema(source);
  return result;
}

absl::Status VersionSchema::Prune(Object& object, DecodeReport* report) const {
  if (!prunes_) return absl::OkStatus();
  return structural::Prune(*root_, object.As<Unstructured>().mutable_content(), report);
}

void VersionSchema::Default(Object& object) const {
  ApplyDefaults(*root_, object.As<Unstructured>().mutable_content());
}

void VersionSchema::Validate(const rest::Call& call, const Object& object, const Object* old,
                             FieldErrors& errors) const {
  ValidationBudget budget;
  if (constrains_identity_) {
    const Value before = old != nullptr ? ToValue(*old) : Value();
    ValidateValue(*root_, ToValue(object), old ? &before : nullptr, {}, budget, errors);
  } else {
    ValidateValue(*root_, CustomContent(object), old ? &CustomContent(*old) : nullptr, {}, budget,
                  errors);
  }
  ValidateEmbedded(*root_, CustomContent(object), {}, errors);
  ValidateLists(object, old, errors);
  for (const std::string& warning : rules_.Validate(call.ctx, object, old, errors))
    call.Warn(warning);
}

void VersionSchema::ValidateStatus(const rest::Call& call, const Object& object, const Object& old,
                                   FieldErrors& errors) const {
  const CustomSchema* schema = root_->Member("status");
  const Value* status = CustomContent(object).Find("status");
  if (schema != nullptr && status != nullptr) {
    ValidationBudget budget;
    ValidateValue(*schema, *status, CustomContent(old).Find("status"), "status", budget, errors);
  }
  ValidateLists(object, &old, errors);
  for (const std::string& warning : rules_.Validate(call.ctx, object, &old, errors))
    call.Warn(warning);
}

// An object that had duplicates before its schema forbade them may go on having some.
void VersionSchema::ValidateLists(const Object& object, const Object* old,
                                  FieldErrors& errors) const {
  FieldErrors found;
  ValidateListTypes(*root_, CustomContent(object), {}, found);
  if (found.empty()) return;
  FieldErrors before;
  if (old != nullptr) ValidateListTypes(*root_, CustomContent(*old), {}, before);
  if (!before.empty()) return;
  for (const FieldError& error : found) errors.Add(error);
}

}  // namespace keelson::custom
