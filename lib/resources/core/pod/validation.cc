// SPDX-License-Identifier: Apache-2.0
#include <algorithm>

#include "base/strings.h"
#include "resources/core/amounts.h"
#include "resources/core/pod/pod.h"
#include "resources/core/pod/topics.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using core::v1::Pod;
using core::v1::PodSpec;

void ValidateNewPod(const PodSpec& spec, const Field& field) {
  if (!spec.ephemeral_containers().empty()) {
    (field / "ephemeralContainers").Forbidden("cannot be set on create");
  }
  if (!spec.node_name().empty() && !spec.scheduling_gates().empty()) {
    (field / "nodeName").Forbidden("cannot be set until all schedulingGates have been cleared");
  }
}

// Returns whether the containers still pair up.
bool ValidateSameCount(const List<core::v1::Container>& containers,
                       const List<core::v1::Container>& old, const Field& field) {
  if (containers.size() == old.size()) return true;
  field.Forbidden("pod updates may not add or remove containers");
  return false;
}

// Returns whether the rest of the change is to be looked at.
bool ValidateDeadlineChange(const PodSpec& spec, const PodSpec& old, const Field& field) {
  if (!spec.has_active_deadline_seconds()) {
    if (old.has_active_deadline_seconds()) {
      field.Invalid(Value(), "must not update from a positive integer to nil value");
    }
    return true;
  }
  const std::int64_t seconds = spec.active_deadline_seconds();
  if (!field.Between(seconds, 0, INT32_MAX)) return false;
  if (!old.has_active_deadline_seconds() || seconds <= old.active_deadline_seconds()) return true;
  field.Invalid(seconds, "must be less than or equal to previous value");
  return false;
}

void ValidateTolerationChanges(const PodSpec& spec, const PodSpec& old, const Field& field) {
  const auto identity = [](const core::v1::Toleration& toleration) {
    return Cat(Quote(toleration.key()), Quote(toleration.operator_()), Quote(toleration.value()),
               toleration.effect());
  };
  absl::flat_hash_set<std::string> present;
  for (const auto& toleration : spec.tolerations()) present.insert(identity(toleration));
  for (const auto& toleration : old.tolerations()) {
    if (present.contains(identity(toleration))) continue;
    field.Forbidden("existing toleration can not be modified except its tolerationSeconds");
    return;
  }
}

void ValidateGateChanges(const PodSpec& spec, const PodSpec& old, const Field& field) {
  // Of gates with one name, the last is blamed.
  std::map<std::string_view, int> added;
  for (int i = 0; i < spec.scheduling_gates_size(); ++i) added[spec.scheduling_gates(i).name()] = i;
  for (const auto& gate : old.scheduling_gates()) added.erase(gate.name());
  for (const auto& [name, index] : added) {
    (field / index / "name")
        .Forbidden(Cat("only deletion is allowed, but found new scheduling gate '",
                       Abbreviate(name), "'"));
  }
}

bool OnlyAppends(const List<core::v1::NodeSelectorRequirement>& now,
                 const List<core::v1::NodeSelectorRequirement>& old) {
  return now.size() >= old.size() &&
         std::equal(old.begin(), old.end(), now.begin(), Same<core::v1::NodeSelectorRequirement>);
}

bool OnlyNarrows(const core::v1::NodeSelectorTerm& term, const core::v1::NodeSelectorTerm& old) {
  // An empty term matches no node, so any addition would widen it.
  if (old.match_expressions().empty() && old.match_fields().empty()) return Same(term, old);
  return OnlyAppends(term.match_expressions(), old.match_expressions()) &&
         OnlyAppends(term.match_fields(), old.match_fields());
}

// A gated pod's choice of nodes may be narrowed.
void ValidateNarrowing(const PodSpec& spec, const PodSpec& old, const Field& field) {
  if (!LabelSelector::Equal(old.node_selector()).Matches(spec.node_selector())) {
    (field / "nodeSelector")
        .Invalid(ShownValue(spec.node_selector()),
                 "only additions to spec.nodeSelector are allowed (no mutations or deletions)");
  }
  const auto terms_of = [](const PodSpec& of) -> const auto& {
    const core::v1::NodeAffinity& affinity = of.affinity().node_affinity();
    return affinity.required_during_scheduling_ignored_during_execution().node_selector_terms();
  };
  const auto& terms = terms_of(spec);
  const auto& old_terms = terms_of(old);
  const Field at = field / "affinity" / "nodeAffinity" /
                   "requiredDuringSchedulingIgnoredDuringExecution" / "nodeSelectorTerms";
  if (!old_terms.empty() && terms.size() != old_terms.size()) {
    at.Invalid(ShownValue(terms),
               "no additions/deletions to non-empty NodeSelectorTerms list are allowed");
    return;
  }
  for (int i = 0; i < old_terms.size(); ++i) {
    if (OnlyNarrows(terms[i], old_terms[i])) continue;
    (at / i).Invalid(terms[i], "only additions are allowed (no mutations or deletions)");
  }
}

// `spec` without what an update may change.
PodSpec FixedPart(PodSpec spec, bool gated) {
  for (auto& container : *spec.mutable_containers()) container.clear_image();
  for (auto& container : *spec.mutable_init_containers()) container.clear_image();
  spec.clear_active_deadline_seconds();
  spec.clear_tolerations();
  spec.clear_scheduling_gates();
  if (gated) {
    spec.clear_node_selector();
    spec.mutable_affinity()->clear_node_affinity();
  }
  return spec;
}

void ValidatePodSpecChange(const PodSpec& spec, const PodSpec& old, const Field& field) {
  if (Same(spec, old) ||
      !ValidateSameCount(spec.containers(), old.containers(), field / "containers") ||
      !ValidateSameCount(spec.init_containers(), old.init_containers(), field / "initContainers") ||
      !ValidateDeadlineChange(spec, old, field / "activeDeadlineSeconds")) {
    return;
  }
  ValidateTolerationChanges(spec, old, field / "tolerations");
  ValidateGateChanges(spec, old, field / "schedulingGates");
  const bool gated = !old.scheduling_gates().empty();
  if (gated) ValidateNarrowing(spec, old, field);
  const PodSpec fixed = FixedPart(spec, gated);
  const PodSpec was = FixedPart(old, gated);
  if (Same(fixed, was)) return;
  field.Forbidden(
      Cat("pod updates may not change fields other than `spec.containers[*].image`,"
          "`spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,`spec.tolerations` (by "
          "adding) and `spec.schedulingGates` (by removing)\n",
          Abbreviate(ToString(Diff(was, fixed)))));
}

}  // namespace

void ValidateFixedAnnotations(const Pod& pod, const Pod& old, const Field& root) {
  const auto compare = [&](const StringMap& these, const StringMap& those, bool values) {
    for (const auto& [key, value] : these) {
      if (key != kMirrorPodAnnotation && !key.starts_with(kContainerAppArmorPrefix)) continue;
      const auto other = those.find(key);
      if (other != those.end() && (!values || other->second == value)) continue;
      (root / "metadata" / "annotations")
          .Key(key)
          .Forbidden(
              Cat(values ? "may not remove or update " : "may not add ",
                  key == kMirrorPodAnnotation ? "mirror pod annotation" : "AppArmor annotations"));
    }
  };
  compare(old.metadata().annotations(), pod.metadata().annotations(), /*values=*/true);
  compare(pod.metadata().annotations(), old.metadata().annotations(), /*values=*/false);
}

void ValidatePod(const Pod& pod, const Pod* old, const Field& root) {
  ValidatePodSpec(pod, old, root / "spec");
  if (old == nullptr) {
    ValidateNewPod(pod.spec(), root / "spec");
    ValidateProfilesAgree(pod.spec(), pod.metadata().annotations(), root / "spec");
    return;
  }
  ValidateFixedAnnotations(pod, *old, root);
  ValidatePodSpecChange(pod.spec(), old->spec(), root / "spec");
}

}  // namespace keelson::resources
