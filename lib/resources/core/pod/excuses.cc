// SPDX-License-Identifier: Apache-2.0
#include "resources/core/pod/excuses.h"

#include <algorithm>

#include "keelson/api/core/pod.h"
#include "keelson/rules/selector.h"
#include "resources/core/pod/topics.h"
#include "resources/core/pod/volume_sources.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using std::ranges::any_of;

bool HasBadSelector(const core::v1::PodAffinityTerm& term) {
  return !rules::IsValidSelector(term.label_selector()) ||
         !rules::IsValidSelector(term.namespace_selector());
}

// Affinity or anti-affinity.
template <typename Affinity>
bool HasBadTerm(const Affinity& affinity) {
  return any_of(affinity.required_during_scheduling_ignored_during_execution(), HasBadSelector) ||
         any_of(affinity.preferred_during_scheduling_ignored_during_execution(), HasBadSelector,
                &core::v1::WeightedPodAffinityTerm::pod_affinity_term);
}

bool HasPartialPages(const QuantityMap& amounts) {
  return std::any_of(amounts.begin(), amounts.end(), [](const auto& entry) {
    return api::IsHugePages(entry.first) && !IsWholePages(entry.first, AmountOf(entry.second));
  });
}

bool HasStrayToken(const core::v1::Volume& volume) {
  return any_of(volume.volume_source().projected().sources(), [](const auto& source) {
    if (!source.has_service_account_token()) return false;
    FieldErrors errors;
    ValidateVolumeFilePath(source.service_account_token().path(), Field(errors));
    return !errors.empty();
  });
}

}  // namespace

PodExcuses ExcusesOf(const core::v1::PodSpec& old, const StringMap& old_annotations) {
  const core::v1::Affinity& affinity = old.affinity();
  const auto& nodes =
      affinity.node_affinity().required_during_scheduling_ignored_during_execution();
  const core::v1::PodSecurityContext& security = old.security_context();
  const auto cost = old_annotations.find(kDeletionCostKey);
  const bool own_users = old.has_host_users() && !old.host_users();
  return {
      .affinity_values =
          HasBadTerm(affinity.pod_affinity()) || HasBadTerm(affinity.pod_anti_affinity()),
      .node_values = HasBadNodeValue(nodes),
      .spread_selectors =
          !std::ranges::all_of(old.topology_spread_constraints(), rules::IsValidSelector,
                               &core::v1::TopologySpreadConstraint::label_selector),
      .partial_pages = HasPartialPages(old.overhead()) ||
                       AnyContainer(old,
                                    [](const auto& one) {
                                      return HasPartialPages(one.resources().limits()) ||
                                             HasPartialPages(one.resources().requests());
                                    }),
      .deletion_cost = cost != old_annotations.end() && !IsDeletionCost(cost->second),
      .token_paths = any_of(old.volumes(), HasStrayToken),
      .host_sysctls =
          any_of(security.sysctls(),
                 [&](const auto& sysctl) { return !HostSettingOf(sysctl.name(), old).empty(); }),
      .relabel_by_mount =
          security.has_se_linux_change_policy() && security.se_linux_change_policy() != "Recursive",
      .namespaced_devices =
          own_users &&
          AnyContainer(old, [](const auto& one) { return !one.volume_devices().empty(); }),
  };
}

}  // namespace keelson::resources
