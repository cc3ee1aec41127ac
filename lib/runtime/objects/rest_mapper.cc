// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/rest_mapper.h"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "base/strings.h"
#include "keelson/meta/errors.h"

namespace keelson {
namespace {

using KindFilter = std::function<bool(const Kind&)>;

// The first version that passes, of each resource.
std::vector<Kind> PreferredKinds(const std::vector<Kind>& kinds, const KindFilter& passes) {
  std::vector<Kind> found;
  std::set<GroupKind> seen;
  for (const Kind& kind : kinds) {
    if (passes(kind) && seen.insert(kind.gvk.group_kind()).second) found.push_back(kind);
  }
  return found;
}

std::vector<Kind> KindsNamed(const std::vector<Kind>& kinds, std::string_view name,
                             const KindFilter& passes) {
  const auto is_name = [&](const std::string& candidate) {
    return !name.empty() && absl::EqualsIgnoreCase(candidate, ToAbsl(name));
  };
  std::vector<Kind> found = PreferredKinds(kinds, [&](const Kind& kind) {
    return (is_name(kind.plural) || is_name(kind.singular) || is_name(kind.gvk.kind)) &&
           passes(kind);
  });
  if (!found.empty()) return found;
  std::set<GroupKind> shortened;
  for (const Kind& kind : kinds) {
    if (std::ranges::any_of(kind.short_names, is_name)) shortened.insert(kind.gvk.group_kind());
  }
  return PreferredKinds(kinds, [&](const Kind& kind) {
    return shortened.contains(kind.gvk.group_kind()) && passes(kind);
  });
}

absl::StatusOr<Kind> OnlyKind(std::vector<Kind> found, std::string_view name) {
  if (found.size() == 1) return std::move(found.front());
  if (found.empty()) {
    return MakeError(Reason::kNotFound, Cat("no resource type is named ", Quote(name)));
  }
  std::vector<std::string> names;
  names.reserve(found.size());
  for (const Kind& kind : found) {
    names.push_back(
        Cat(kind.plural, ".", kind.gvk.version, kind.gvk.group.empty() ? "" : ".", kind.gvk.group));
  }
  return BadRequestError(
      Cat(Quote(name), " is ambiguous: it could mean ", absl::StrJoin(names, " or ")));
}

}  // namespace

RestMapper::RestMapper(std::vector<Kind> kinds) {
  std::erase_if(kinds, [](const Kind& kind) { return kind.plural.empty(); });
  kinds_ = std::make_shared<const std::vector<Kind>>(std::move(kinds));
}

absl::StatusOr<Kind> RestMapper::ForKind(const GroupKind& kind,
                                         const std::vector<std::string>& versions) const {
  const Kind* best = nullptr;
  auto best_version = versions.end();
  for (const Kind& candidate : *kinds_) {
    if (candidate.gvk.kind != kind.kind || candidate.gvk.group != kind.group) continue;
    if (versions.empty()) return candidate;
    const auto version = std::find(versions.begin(), best_version, candidate.gvk.version);
    if (version == best_version) continue;
    best = &candidate;
    best_version = version;
  }
  if (best != nullptr) return *best;
  return MakeError(Reason::kNotFound,
                   Cat("no matches for kind ", Quote(kind.ToString()),
                       versions.empty() ? "" : " in version ", absl::StrJoin(versions, " or ")));
}

absl::StatusOr<Kind> RestMapper::ForResource(const GroupVersionResource& resource) const {
  const auto in_version = [&](const Kind& kind) {
    return kind.gvk.group == resource.group &&
           (resource.version.empty() || kind.gvk.version == resource.version);
  };
  return OnlyKind(KindsNamed(*kinds_, resource.resource, in_version), resource.ToString());
}

absl::StatusOr<Kind> RestMapper::Resolve(std::string_view name) const {
  return OnlyKind(Matches(name), name);
}

std::vector<Kind> RestMapper::Matches(std::string_view name) const {
  const std::size_t dot = name.find('.');
  return KindsNamed(*kinds_, name.substr(0, dot), [&](const Kind& kind) {
    if (dot == std::string_view::npos) return true;
    const std::string_view rest = name.substr(dot + 1);
    return rest == kind.gvk.group || rest == Cat(kind.gvk.version, ".", kind.gvk.group) ||
           (rest == kind.gvk.version && kind.gvk.group.empty());
  });
}

std::vector<Kind> RestMapper::InCategory(std::string_view category) const {
  return PreferredKinds(*kinds_, [&](const Kind& kind) {
    return std::ranges::find(kind.categories, category) != kind.categories.end();
  });
}

}  // namespace keelson
