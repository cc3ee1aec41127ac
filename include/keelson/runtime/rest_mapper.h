// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/meta/identifiers.h"
#include "keelson/runtime/kind.h"
#include "keelson/runtime/scheme.h"

namespace keelson {

// Finds the resource that serves a kind, and the kind behind a resource's name. Names and scopes
// are per version, and none is guessed.
//
// An immutable, thread-safe handle; copies share. Every lookup fails with NotFound when nothing
// matches.
class RestMapper {
 public:
  // Both leave out the kinds that are no resources. Earlier versions of a kind are preferred.
  explicit RestMapper(std::vector<Kind> kinds);
  explicit RestMapper(const Scheme& scheme) : RestMapper(scheme.kinds()) {}

  const std::vector<Kind>& kinds() const { return *kinds_; }

  // The kind in the first of `versions` that has it, with no fallback to any other; with none
  // given, in its preferred version.
  absl::StatusOr<Kind> ForKind(const GroupKind& kind,
                               const std::vector<std::string>& versions = {}) const;

  // `resource.resource` is a plural, singular or short name, in any case. The group must match; an
  // empty version means the preferred one.
  absl::StatusOr<Kind> ForResource(const GroupVersionResource& resource) const;

  // What a person would type: "deploy", "Deployment", "deployments.apps" or "deployments.v1.apps".
  // The core group is the empty one, as in "events." and "events.v1".
  //
  // BadRequest: the name is ambiguous; the message lists what it could mean.
  absl::StatusOr<Kind> Resolve(std::string_view name) const;

  // All that such a name could mean, each in its preferred version. Short names count only when no
  // full name matches, and one that any version of a kind has holds for all of them.
  std::vector<Kind> Matches(std::string_view name) const;

  // The members of a category such as "all", each in its preferred version.
  std::vector<Kind> InCategory(std::string_view category) const;

 private:
  std::shared_ptr<const std::vector<Kind>> kinds_;
};

}  // namespace keelson
