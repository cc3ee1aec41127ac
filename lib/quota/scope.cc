// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <vector>

#include "keelson/api/core/pod.h"
#include "keelson/api/core/v1/claim.pb.h"
#include "keelson/quota/usage.h"
#include "keelson/rules/field.h"

namespace keelson::quota {
namespace {

using ScopeRequirement = core::v1::ScopedResourceSelectorRequirement;

// `name` is empty for an object of no class.
bool SelectsClass(const ScopeRequirement& requirement, const std::string& name) {
  const std::string& op = requirement.operator_();
  if (op == "Exists") return !name.empty();
  if (op == "DoesNotExist") return name.empty();
  const bool listed = !name.empty() && rules::Contains(requirement.values(), name);
  return listed == (op == "In");
}

template <typename Affinity>
bool LooksAcrossNamespaces(const Affinity& affinity) {
  const auto crosses = [](const core::v1::PodAffinityTerm& term) {
    return !term.namespaces().empty() || term.has_namespace_selector();
  };
  return std::ranges::any_of(affinity.required_during_scheduling_ignored_during_execution(),
                             crosses) ||
         std::ranges::any_of(affinity.preferred_during_scheduling_ignored_during_execution(),
                             [&](const auto& term) { return crosses(term.pod_affinity_term()); });
}

bool SelectsPod(const ScopeRequirement& requirement, const core::v1::Pod& pod) {
  const std::string& scope = requirement.scope_name();
  const core::v1::PodSpec& spec = pod.spec();
  if (scope == "Terminating" || scope == "NotTerminating") {
    return spec.has_active_deadline_seconds() == (scope == "Terminating");
  }
  if (scope == "BestEffort" || scope == "NotBestEffort") {
    const std::string& stated = pod.status().qos_class();
    const std::string_view qos = stated.empty() ? api::QosClass(spec) : stated.c_str();
    return (qos == "BestEffort") == (scope == "BestEffort");
  }
  if (scope == "PriorityClass") return SelectsClass(requirement, spec.priority_class_name());
  return scope == "CrossNamespacePodAffinity" &&
         (LooksAcrossNamespaces(spec.affinity().pod_affinity()) ||
          LooksAcrossNamespaces(spec.affinity().pod_anti_affinity()));
}

// A claim that is moving between classes is in each of them.
bool SelectsClaim(const ScopeRequirement& requirement,
                  const core::v1::PersistentVolumeClaim& claim) {
  if (requirement.scope_name() != "VolumeAttributesClass") return false;
  std::vector<std::string> names = {
      claim.spec().volume_attributes_class_name(),
      claim.status().current_volume_attributes_class_name(),
      claim.status().modify_volume_status().target_volume_attributes_class_name()};
  std::erase(names, "");
  if (names.empty()) return SelectsClass(requirement, "");
  return std::ranges::any_of(names,
                             [&](const auto& name) { return SelectsClass(requirement, name); });
}

}  // namespace

bool InScope(const core::v1::ResourceQuotaSpec& spec, const Object& object) {
  const auto selects = [&object](const ScopeRequirement& requirement) {
    if (const auto* pod = object.TryAs<core::v1::Pod>()) return SelectsPod(requirement, *pod);
    const auto* claim = object.TryAs<core::v1::PersistentVolumeClaim>();
    return claim != nullptr && SelectsClaim(requirement, *claim);
  };
  for (const std::string& scope : spec.scopes()) {
    ScopeRequirement requirement;
    requirement.set_scope_name(scope);
    requirement.set_operator_("Exists");
    if (!selects(requirement)) return false;
  }
  return std::ranges::all_of(spec.scope_selector().match_expressions(), selects);
}

}  // namespace keelson::quota
