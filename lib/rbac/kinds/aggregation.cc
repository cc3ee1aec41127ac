// SPDX-License-Identifier: Apache-2.0
#include "rbac/kinds/aggregation.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "base/strings.h"
#include "keelson/runtime/diff.h"
#include "keelson/server/derived.h"

namespace keelson::rbac {
namespace {

// The indexes of the roles that one selects: selector by selector, and for each by name.
std::vector<std::size_t> PartsOf(const v1::ClusterRole& whole,
                                 const std::vector<const v1::ClusterRole*>& roles) {
  std::vector<std::size_t> parts;
  std::vector<bool> taken(roles.size());
  for (const auto& wanted : whole.aggregation_rule().cluster_role_selectors()) {
    const absl::StatusOr<LabelSelector> selector = LabelSelector::From(wanted);
    if (!selector.ok()) continue;
    const auto first = std::ssize(parts);
    for (std::size_t i = 0; i < roles.size(); ++i) {
      if (taken[i] || roles[i] == &whole || !selector->Matches(roles[i]->metadata().labels()))
        continue;
      taken[i] = true;
      parts.push_back(i);
    }
    std::sort(parts.begin() + first, parts.end(), [&](std::size_t a, std::size_t b) {
      return roles[a]->metadata().name() < roles[b]->metadata().name();
    });
  }
  return parts;
}

bool SameRules(const PolicyRules& a, const PolicyRules& b) {
  return std::ranges::equal(a, b, [](const auto& x, const auto& y) { return Equal(x, y); });
}

// In order, with no rule twice.
PolicyRules UnionOf(const std::vector<const PolicyRules*>& parts) {
  PolicyRules all;
  std::set<std::string> seen;
  for (const PolicyRules* part : parts) {
    for (const v1::PolicyRule& rule : *part) {
      if (seen.insert(rule.SerializeAsString()).second) *all.Add() = rule;
    }
  }
  return all;
}

}  // namespace

std::map<std::size_t, PolicyRules> OutdatedAggregates(
    const std::vector<const v1::ClusterRole*>& roles) {
  std::map<std::size_t, std::vector<std::size_t>> wholes;
  for (std::size_t i = 0; i < roles.size(); ++i) {
    if (roles[i]->has_aggregation_rule()) wholes[i] = PartsOf(*roles[i], roles);
  }
  std::map<std::size_t, PolicyRules> outdated;
  const auto rules_of = [&](std::size_t index) {
    const auto found = outdated.find(index);
    return found != outdated.end() ? &found->second : &roles[index]->rules();
  };
  // A round carries rules at least one step along a chain of roles. The bound is for a cycle.
  bool changed = true;
  for (std::size_t round = 0; changed && round <= wholes.size(); ++round) {
    changed = false;
    for (const auto& [whole, parts] : wholes) {
      std::vector<const PolicyRules*> sources(parts.size());
      std::ranges::transform(parts, sources.begin(), rules_of);
      PolicyRules gathered = UnionOf(sources);
      if (SameRules(gathered, *rules_of(whole))) continue;
      outdated[whole] = std::move(gathered);
      changed = true;
    }
  }
  std::erase_if(outdated, [&](const auto& entry) {
    return SameRules(entry.second, roles[entry.first]->rules());
  });
  return outdated;
}

RoleAggregator::RoleAggregator(const std::shared_ptr<Store>& cluster_roles, Logger logger)
    : roles_(cluster_roles),
      writer_(cluster_roles->MakeSubresource({.self_contained = true})),
      logger_(std::move(logger)) {}

void RoleAggregator::Run(const Context& ctx) {
  const absl::Status status = WriteUntilCurrent(ctx, *writer_, [&] { return Outdated(ctx); });
  if (status.ok()) return;
  logger_.Log(LogLevel::kError, "cannot aggregate the cluster roles",
              {{"error", ToStd(status.message())}});
}

absl::StatusOr<std::vector<Object>> RoleAggregator::Outdated(const Context& ctx) {
  KEELSON_ASSIGN_OR_RETURN(const auto stored, roles_.List(ctx, "", Lookup::kCurrent));
  std::vector<const v1::ClusterRole*> roles;
  for (const Lookup::ObjectPtr& role : *stored) roles.push_back(&role->As<v1::ClusterRole>());
  std::vector<Object> outdated;
  for (auto& [index, rules] : OutdatedAggregates(roles)) {
    v1::ClusterRole role = *roles[index];
    role.mutable_rules()->Swap(&rules);
    outdated.emplace_back(std::move(role));
  }
  return outdated;
}

}  // namespace keelson::rbac
