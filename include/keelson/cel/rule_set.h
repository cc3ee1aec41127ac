// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/base/context.h"
#include "keelson/base/value.h"
#include "keelson/cel/rule.h"
#include "keelson/meta/field_error.h"
#include "keelson/runtime/object.h"
#include "keelson/runtime/schema.h"

namespace keelson::cel {

struct RuleNode;

// The compiled rules of a kind. Immutable, thread-safe and cheap to copy.
class RuleSet {
 public:
  // Has no rules.
  RuleSet() = default;

  // Those in the structural OpenAPI schema of a whole resource. One that does not compile fails
  // each write that it would judge, but for those to an object that is being deleted.
  static RuleSet FromSchema(const Value& schema);

  // InvalidArgument: a rule is wrong, as CheckRules would find. Costs are not estimated, since a
  // message states no sizes.
  static absl::StatusOr<RuleSet> FromRules(const Schema& kind, std::span<const Rule> rules);

  // Judges a write within one Budget, and returns the warnings for it. `old` is null for a
  // creation. Call it last: if `errors` shows a value that is missing, mistyped or too large, it
  // only adds that the rules were not checked.
  std::vector<std::string> Validate(const Context& ctx, const Object& object, const Object* old,
                                    FieldErrors& errors) const;

 private:
  explicit RuleSet(std::shared_ptr<const RuleNode> root) : root_(std::move(root)) {}

  std::shared_ptr<const RuleNode> root_;
};

// What Kubernetes asks of the rules in a schema, which is at `path`, when its CRD is written: that
// they are well formed, compile, hold for the defaults, and have an estimated cost of at most
// 10,000,000 each and 100,000,000 together. Call it after the checks of the schema
// itself: the rules of a part that has errors are checked for their form alone.
void CheckRules(const Value& schema, const FieldPath& path, FieldErrors& errors);

// What that finds in the CRD that a kind's message declares, in any version, as FaultsOf words it.
std::vector<std::string> RuleFaultsOf(const google::protobuf::Descriptor& kind);

}  // namespace keelson::cel
