// SPDX-License-Identifier: Apache-2.0
#include <optional>

#include "base/strings.h"
#include "keelson/api/core/pod.h"
#include "resources/core/pod/pod.h"
#include "resources/core/pod/topics.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

// Narrows `selector` by the pod's own value for each of `keys`.
void MergeLabelKeys(const List<std::string>& keys, const char* op, const StringMap& labels,
                    meta::v1::LabelSelector& selector) {
  for (const std::string& key : keys) {
    const auto label = labels.find(key);
    if (label == labels.end()) continue;
    meta::v1::LabelSelectorRequirement& requirement = *selector.add_match_expressions();
    requirement.set_key(key);
    requirement.set_operator_(op);
    requirement.add_values(label->second);
  }
}

// For PodAffinity and PodAntiAffinity.
template <typename Affinity>
void MergeAffinityKeys(const StringMap& labels, Affinity& affinity) {
  const auto merge = [&labels](core::v1::PodAffinityTerm& term) {
    if (!term.has_label_selector()) return;
    MergeLabelKeys(term.match_label_keys(), "In", labels, *term.mutable_label_selector());
    MergeLabelKeys(term.mismatch_label_keys(), "NotIn", labels, *term.mutable_label_selector());
  };
  for (auto& term : *affinity.mutable_required_during_scheduling_ignored_during_execution()) {
    merge(term);
  }
  for (auto& weighted : *affinity.mutable_preferred_during_scheduling_ignored_during_execution()) {
    merge(*weighted.mutable_pod_affinity_term());
  }
}

void MergeOwnLabels(const StringMap& labels, core::v1::PodSpec& spec) {
  if (spec.affinity().has_pod_affinity()) {
    MergeAffinityKeys(labels, *spec.mutable_affinity()->mutable_pod_affinity());
  }
  if (spec.affinity().has_pod_anti_affinity()) {
    MergeAffinityKeys(labels, *spec.mutable_affinity()->mutable_pod_anti_affinity());
  }
  for (auto& spread : *spec.mutable_topology_spread_constraints()) {
    if (!spread.has_label_selector()) continue;
    MergeLabelKeys(spread.match_label_keys(), "In", labels, *spread.mutable_label_selector());
  }
}

std::optional<core::v1::AppArmorProfile> AppArmorProfileFor(const std::string& annotation) {
  constexpr std::string_view kLocal = "localhost/";
  core::v1::AppArmorProfile profile;
  if (annotation == "unconfined") {
    profile.set_type("Unconfined");
  } else if (annotation == "runtime/default") {
    profile.set_type("RuntimeDefault");
  } else if (annotation.starts_with(kLocal) && annotation.size() > kLocal.size()) {
    profile.set_type("Localhost");
    profile.set_localhost_profile(annotation.substr(kLocal.size()));
  } else {
    return std::nullopt;
  }
  return profile;
}

// Copies the deprecated annotations to the field that replaced them.
void AdoptAppArmorAnnotations(const StringMap& annotations, core::v1::PodSpec& spec) {
  if (annotations.empty() || spec.os().name() == "windows") return;
  for (auto* list : {spec.mutable_init_containers(), spec.mutable_containers()}) {
    for (core::v1::Container& container : *list) {
      const auto found = annotations.find(Cat(kContainerAppArmorPrefix, container.name()));
      if (found == annotations.end() || container.security_context().has_app_armor_profile())
        continue;
      const auto profile = AppArmorProfileFor(found->second);
      if (!profile || Equal(*profile, spec.security_context().app_armor_profile())) continue;
      *container.mutable_security_context()->mutable_app_armor_profile() = *profile;
    }
  }
}

}  // namespace

void PrepareNewPod(absl::Time now, core::v1::Pod& pod) {
  pod.mutable_status()->set_phase("Pending");
  pod.mutable_status()->set_qos_class(api::QosClass(pod.spec()));
  if (!pod.spec().scheduling_gates().empty()) {
    SetPodCondition({"PodScheduled", "False", "SchedulingGated",
                     "Scheduling is blocked due to non-empty scheduling gates"},
                    now, pod);
  }
  MergeOwnLabels(pod.metadata().labels(), *pod.mutable_spec());
  AdoptAppArmorAnnotations(pod.metadata().annotations(), *pod.mutable_spec());
}

}  // namespace keelson::resources
