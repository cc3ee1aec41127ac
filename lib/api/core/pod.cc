// SPDX-License-Identifier: Apache-2.0
#include "api/core/pod.h"

#include <algorithm>

#include "api/core/amounts.h"
#include "api/core/pod_topics.h"

namespace keelson::rules {
namespace {

using core::v1::Pod;
using core::v1::PodSpec;

constexpr char kMirrorPodAnnotation[] = "kubernetes.io/config.mirror";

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
  NameSet known;
  for (const auto& gate : old.scheduling_gates()) known.Insert(gate.name());
  field.Each(spec.scheduling_gates(), [&](const auto& gate, const Field& at) {
    if (known.Contains(gate.name())) return;
    (at / "name")
        .Forbidden(Cat("only deletion is allowed, but found new scheduling gate '",
                       Abbreviate(gate.name()), "'"));
  });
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

bool IsMirror(const Pod& pod) {
  return pod.metadata().annotations().contains(kMirrorPodAnnotation);
}

// Kubernetes names the object as a whole "[]".
void ForbidWholePod(std::string_view why, const Field& root) { root.At("[]").Forbidden(why); }

void ValidateNoneRemoved(const QuantityMap& amounts, const QuantityMap& old, std::string_view bound,
                         const Field& field) {
  if (std::all_of(old.begin(), old.end(),
                  [&](const auto& e) { return amounts.contains(e.first); })) {
    return;
  }
  (field / bound).Forbidden(Cat("resource ", bound, " cannot be removed"));
}

void ValidateResizedContainers(const List<core::v1::Container>& containers,
                               const List<core::v1::Container>& old, bool init,
                               const Field& field) {
  for (int i = 0; i < old.size(); ++i) {
    const auto& resources = containers[i].resources();
    if (init && !IsSidecar(containers[i])) {
      if (!Same(resources, old[i].resources())) {
        field.At("spec").Forbidden("resources for non-sidecar init containers are immutable");
      }
      continue;
    }
    const Field at = field / i / "resources";
    ValidateNoneRemoved(resources.requests(), old[i].resources().requests(), "requests", at);
    ValidateNoneRemoved(resources.limits(), old[i].resources().limits(), "limits", at);
  }
}

bool ValidateSameOrder(const List<core::v1::Container>& containers,
                       const List<core::v1::Container>& old, std::string_view list,
                       const Field& spec) {
  const Field field = spec / list;
  if (containers.size() != old.size()) {
    field.Forbidden(Cat(list, " may not be added or removed on resize"));
    return false;
  }
  const std::size_t before = field.errors().size();
  for (int i = 0; i < old.size(); ++i) {
    if (containers[i].name() == old[i].name()) continue;
    (field / i / "name").Forbidden(Cat(list, " may not be renamed or reordered on resize"));
  }
  return field.errors().size() == before;
}

// `spec` without what a resize may change.
PodSpec UnresizablePart(PodSpec spec) {
  const auto strip = [](core::v1::Container& container) {
    for (const char* name : {"cpu", "memory"}) {
      container.mutable_resources()->mutable_requests()->erase(name);
      container.mutable_resources()->mutable_limits()->erase(name);
    }
  };
  for (auto& container : *spec.mutable_containers()) strip(container);
  for (auto& container : *spec.mutable_init_containers()) {
    if (IsSidecar(container)) strip(container);
  }
  return spec;
}

bool HasOwnAmounts(const PodSpec& spec) {
  return !spec.resources().limits().empty() || !spec.resources().requests().empty();
}

// A node that can resize reports the resources of the containers that it runs.
bool NodeCanResize(const Pod& pod) {
  for (const auto& status : pod.status().container_statuses()) {
    if (status.state().has_running()) return status.has_resources();
  }
  return true;
}

}  // namespace

bool HasCondition(const Pod& pod, std::string_view type) {
  return std::ranges::any_of(pod.status().conditions(), [type](const auto& condition) {
    return condition.type() == type && condition.status() == "True";
  });
}

const char* QosClass(const PodSpec& spec) {
  bool asks = false;
  bool guaranteed = true;
  const auto count = [&](const core::v1::ResourceRequirements& resources) {
    for (const char* name : {"cpu", "memory"}) {
      const Quantity request = FindAmount(resources.requests(), name).value_or(Quantity());
      const Quantity limit = FindAmount(resources.limits(), name).value_or(Quantity());
      asks = asks || request.sign() > 0 || limit.sign() > 0;
      guaranteed = guaranteed && limit.sign() > 0 && request == limit;
    }
  };
  if (spec.has_resources()) {
    count(spec.resources());
  } else {
    for (const auto& container : spec.containers()) count(container.resources());
    for (const auto& container : spec.init_containers()) count(container.resources());
  }
  if (!asks) return "BestEffort";
  return guaranteed ? "Guaranteed" : "Burstable";
}

void ValidateFixedAnnotations(const Pod& pod, const Pod& old, const Field& root) {
  const auto compare = [&](const StringMap& these, const StringMap& those, bool values) {
    for (const auto& [key, value] : these) {
      if (key != kMirrorPodAnnotation && !key.starts_with(kAppArmorAnnotationPrefix)) continue;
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

void ValidatePodResize(const Pod& pod, const Pod* old, const Field& root) {
  const PodSpec& spec = pod.spec();
  const PodSpec& was = old->spec();
  const Field field = root / "spec";
  if (IsMirror(*old)) return ForbidWholePod("static pods cannot be resized", root);
  if (was.os().name() == "windows") return ForbidWholePod("windows pods cannot be resized", root);
  if (HasOwnAmounts(was) || HasOwnAmounts(spec)) {
    return ForbidWholePod("pods with pod-level resources cannot be resized", root);
  }
  ValidatePodSpec(pod, old, field);
  if (old->status().qos_class() != QosClass(spec)) {
    field.Invalid(pod.status().qos_class(), "Pod QOS Class may not change as a result of resizing");
  }
  if (!NodeCanResize(*old)) field.Forbidden("Pod running on node without support for resize");
  const bool ordered = ValidateSameOrder(spec.containers(), was.containers(), "containers", field);
  if (!ValidateSameOrder(spec.init_containers(), was.init_containers(), "initContainers", field) ||
      !ordered) {
    return;
  }
  ValidateResizedContainers(spec.containers(), was.containers(), false, field / "containers");
  ValidateResizedContainers(spec.init_containers(), was.init_containers(), true,
                            field / "initContainers");
  if (!Same(UnresizablePart(spec), UnresizablePart(was))) {
    field.Forbidden("only cpu and memory resources are mutable");
  }
}

void ValidatePodDebugging(const Pod& pod, const Pod* old, const Field& root) {
  if (IsMirror(*old))
    return ForbidWholePod("static pods do not support ephemeral containers", root);
  ValidatePodSpec(pod, old, root / "spec");
  std::map<std::string_view, const core::v1::EphemeralContainer*> by_name;
  for (const auto& container : pod.spec().ephemeral_containers()) {
    by_name[container.ephemeral_container_common().name()] = &container;
  }
  for (const auto& container : old->spec().ephemeral_containers()) {
    const std::string& name = container.ephemeral_container_common().name();
    const auto* now = by_name[name];
    if (now != nullptr && Same(*now, container)) continue;
    (root / "spec" / "ephemeralContainers")
        .Forbidden(Cat("existing ephemeral containers ", Quote(name), " may not be ",
                       now == nullptr ? "removed" : "changed"));
  }
}

}  // namespace keelson::rules
