// SPDX-License-Identifier: Apache-2.0
//
// What `resize` and `ephemeralcontainers` may change in a pod.
#include <algorithm>

#include "base/strings.h"
#include "keelson/api/core/pod.h"
#include "resources/core/pod/pod.h"
#include "resources/core/pod/topics.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using core::v1::Pod;
using core::v1::PodSpec;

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
    if (init && !api::IsSidecar(containers[i])) {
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
    if (api::IsSidecar(container)) strip(container);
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
  if (old->status().qos_class() != api::QosClass(spec)) {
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

}  // namespace keelson::resources
