// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include "crd/definition/definition.h"
#include "crd/schema/custom_schema.h"
#include "keelson/cel/rule_set.h"
#include "keelson/rest/call.h"
#include "keelson/runtime/object.h"

namespace keelson::crd {

// The schema of one version of a definition, in the terms of a whole object. Immutable.
class VersionSchema {
 public:
  // InvalidArgument: `source` does not compile.
  static absl::StatusOr<std::shared_ptr<const VersionSchema>> Compile(const Crd& crd,
                                                                      const Value& source,
                                                                      Patterns& patterns);

  const CustomSchema& root() const { return *root_; }

  absl::Status Prune(Object& object, DecodeReport* report) const;
  void Default(Object& object) const;

  // `object` and `old` are in this version. `old` is null for a creation.
  void Validate(const rest::Call& call, const Object& object, const Object* old,
                FieldErrors& errors) const;
  void ValidateStatus(const rest::Call& call, const Object& object, const Object& old,
                      FieldErrors& errors) const;

 private:
  void ValidateLists(const Object& object, const Object* old, FieldErrors& errors) const;

  std::unique_ptr<CustomSchema> root_;
  cel::RuleSet rules_;
  bool prunes_ = true;
  bool constrains_identity_ = false;
};

}  // namespace keelson::crd
