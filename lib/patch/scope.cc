// SPDX-License-Identifier: Apache-2.0
#include "keelson/patch/scope.h"

#include <algorithm>
#include <string_view>

namespace keelson {
namespace {

// Whether it can change only the members that it names. A directive may reach the others.
bool IsPlainMap(const Value& patch) {
  const auto is_directive = [](const auto& member) { return member.first.starts_with('$'); };
  return patch.is_map() && std::ranges::none_of(patch.as_map(), is_directive);
}

bool ReachesOwners(const Value& patch) {
  const Value* metadata = patch.Find("metadata");
  return metadata != nullptr &&
         (!IsPlainMap(*metadata) || metadata->Find("managedFields") != nullptr);
}

}  // namespace

Excerpt ScopeOfPatch(const Object& whole, PatchType type, const Value& patch) {
  if (type == PatchType::kJson || !IsPlainMap(patch)) return Excerpt(whole);
  return {whole, [&patch](std::string_view name) { return patch.Find(name) != nullptr; },
          ReachesOwners(patch) ? Excerpt::ManagedFields::kKeep : Excerpt::ManagedFields::kSetAside};
}

}  // namespace keelson
