// SPDX-License-Identifier: Apache-2.0
//
// Serves what a version of a CustomResourceDefinition says. A CRD's objects and those of a
// Resource<T> both pass through here, which is why they agree. Each `version` is an entry of a
// CRD's `spec.versions`, and `versions` all of those.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "keelson/cel/rule_set.h"
#include "keelson/rest/call.h"
#include "keelson/runtime/custom_schema.h"
#include "keelson/runtime/object.h"
#include "keelson/server/resource.h"
#include "keelson/server/scale.h"

namespace keelson::custom {

// The schema of one version of a definition, in the terms of a whole Unstructured. Immutable.
class VersionSchema {
 public:
  // InvalidArgument: the version's schema does not compile.
  static absl::StatusOr<std::shared_ptr<const VersionSchema>> Compile(
      const Value& version, bool prunes, structural::Patterns& patterns);

  const structural::CustomSchema& root() const { return *root_; }

  absl::Status Prune(Object& object, DecodeReport* report) const;
  void Default(Object& object) const;

  // `object` and `old` are in this version. `old` is null for a creation.
  void Validate(const rest::Call& call, const Object& object, const Object* old,
                FieldErrors& errors) const;
  void ValidateStatus(const rest::Call& call, const Object& object, const Object& old,
                      FieldErrors& errors) const;

 private:
  void ValidateLists(const Object& object, const Object* old, FieldErrors& errors) const;

  std::unique_ptr<structural::CustomSchema> root_;
  cel::RuleSet rules_;
  bool prunes_ = true;
  bool constrains_identity_ = false;
};

// Makes the version's validation run ahead of the definition's own, for an Unstructured or a
// message. What a message cannot hold is refused too, unless it was stored before.
void ValidateFirst(const Value& version, const std::shared_ptr<const VersionSchema>& schema,
                   ResourceDefinition& definition);

// The name, and then the version's printer columns or else the age.
rest::Table TableOf(const Value& version);
std::vector<rest::SelectableField> SelectableFieldsOf(const Value& version);

// The version's schema as OpenAPI shows it: with what Kubernetes' extensions imply spelled out.
Value PublishedSchema(const Value& version);

// The version must have that subresource.
ScalePaths ScalePathsOf(const Value& version, const Value::Array& versions,
                        const std::string& group);

// Empty unless the version, whose kind is `gvk`, is deprecated.
std::string DeprecationWarning(const Value& version, const Value::Array& versions,
                               const GroupVersionKind& gvk);

}  // namespace keelson::custom
