// SPDX-License-Identifier: Apache-2.0
#include "resources/core/pod/pod.h"

#include <algorithm>
#include <map>

#include "base/strings.h"
#include "keelson/api/core/pod.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/time.h"
#include "keelson/resources/binding.h"
#include "keelson/runtime/declared.h"
#include "resources/core/core.h"
#include "resources/core/pod/spec.h"
#include "resources/networking/networking.h"
#include "resources/vocabulary.h"
#include "resources/workload.h"

namespace keelson::resources {
namespace {

using core::v1::Pod;

std::int64_t PodGracePeriod(const Object& object, std::optional<std::int64_t> requested) {
  const Pod& pod = object.As<Pod>();
  if (pod.spec().node_name().empty() || api::HasFinished(pod.status())) return 0;
  return requested.value_or(pod.spec().termination_grace_period_seconds());
}

std::string FinalPodPhase(const Object& object) {
  const Pod& pod = object.As<Pod>();
  return api::HasFinished(pod.status()) ? pod.status().phase() : std::string();
}

void WarnOfPod(const Pod& pod, const Pod* old, const rest::Call& call) {
  if (old != nullptr) return;
  WarnOfHostName(pod.metadata(), "the Pod's hostname", call);
  for (std::string& warning : WarnAboutPodSpec(pod.spec(), pod.metadata(), {})) {
    call.Warn(std::move(warning));
  }
}

void WarnOfPodStatus(const Pod& pod, const Pod* /*old*/, const rest::Call& call) {
  const auto warn = [&call](const auto& addresses, const FieldPath& path) {
    for (int i = 0; i < addresses.size(); ++i)
      WarnOfOddAddress(call, path / i / "ip", addresses[i].ip());
  };
  warn(pod.status().pod_ips(), "status.podIPs");
  warn(pod.status().host_ips(), "status.hostIPs");
}

// Older clients know nothing of these, and must not erase them.
void KeepObservedGenerations(const core::v1::PodStatus& old, core::v1::PodStatus& status) {
  if (status.observed_generation() == 0) status.set_observed_generation(old.observed_generation());
  std::map<std::string_view, std::int64_t> observed;
  for (const auto& condition : old.conditions()) {
    observed.emplace(condition.type(), condition.observed_generation());
  }
  for (auto& condition : *status.mutable_conditions()) {
    if (condition.observed_generation() == 0)
      condition.set_observed_generation(observed[condition.type()]);
  }
}

void PreparePodStatus(Pod& pod, const Pod* old) {
  ObjectMeta& metadata = *pod.mutable_metadata();
  *metadata.mutable_owner_references() = old->metadata().owner_references();
  if (!old->metadata().has_deletion_timestamp()) metadata.clear_deletion_timestamp();
  core::v1::PodStatus& status = *pod.mutable_status();
  if (status.qos_class().empty()) status.set_qos_class(old->status().qos_class());
  KeepObservedGenerations(old->status(), status);
  // These belong to features that Kubernetes has off by default.
  status.clear_extended_resource_claim_status();
  for (auto* list : {status.mutable_init_container_statuses(), status.mutable_container_statuses(),
                     status.mutable_ephemeral_container_statuses()}) {
    for (auto& container : *list) container.clear_allocated_resources_status();
  }
}

// Makes `pod` the old one again, but for its field ownership, and returns the spec that was sent.
core::v1::PodSpec TakeSentSpec(Pod& pod, const Pod& old) {
  Pod sent = std::exchange(pod, old);
  pod.mutable_metadata()->mutable_managed_fields()->Swap(
      sent.mutable_metadata()->mutable_managed_fields());
  return std::move(*sent.mutable_spec());
}

void KeepAllButEphemeralContainers(Pod& pod, const Pod* old) {
  core::v1::PodSpec sent = TakeSentSpec(pod, *old);
  pod.mutable_spec()->mutable_ephemeral_containers()->Swap(sent.mutable_ephemeral_containers());
  DropDisabledFields(*pod.mutable_spec(), &old->spec());
}

// Containers that do not pair up are taken whole, for validation to refuse.
void TakeSizes(const List<core::v1::Container>& sent, List<core::v1::Container>& kept) {
  if (!std::ranges::equal(sent, kept, {}, &core::v1::Container::name, &core::v1::Container::name)) {
    kept = sent;
    return;
  }
  for (int i = 0; i < sent.size(); ++i) {
    *kept[i].mutable_resources() = sent[i].resources();
    *kept[i].mutable_resize_policy() = sent[i].resize_policy();
  }
}

void KeepAllButSizes(Pod& pod, const Pod* old) {
  // With more or fewer containers the pod stays as it was sent, and is refused.
  if (pod.spec().containers_size() != old->spec().containers_size() ||
      pod.spec().init_containers_size() != old->spec().init_containers_size()) {
    return DropDisabledFields(*pod.mutable_spec(), &old->spec());
  }
  const core::v1::PodSpec sent = TakeSentSpec(pod, *old);
  TakeSizes(sent.containers(), *pod.mutable_spec()->mutable_containers());
  TakeSizes(sent.init_containers(), *pod.mutable_spec()->mutable_init_containers());
  DropDisabledFields(*pod.mutable_spec(), &old->spec());
}

// A subresource that changes a part of the spec.
void AddSpecSubresource(Catalog& catalog, std::string name, void (*prepare)(Pod&, const Pod*),
                        void (*validate)(const Pod&, const Pod*, const Field&)) {
  const auto validate_all = [validate](const Pod& pod, const Pod* old, const Field& root) {
    ValidateDeclared(pod, old, ObjectPart::kAllButStatus, root.errors());
    validate(pod, old, root);
  };
  ResourceDefinition part = Resource<Pod>{
      .style = ResourceStyle::kBuiltin,
      .raises_generation = SpecChanged<Pod>,
      .write = {.prepare = prepare, .validate = validate_all},
  };
  part.strategy.write.self_contained = true;
  catalog.AddSubresource(KindOf<Pod>(), std::move(name),
                         catalog.Find<Pod>()->MakeSubresource(part.strategy.write));
}

absl::Status AssignPod(const std::string& node, absl::Time now, Pod& pod) {
  const std::string& name = pod.metadata().name();
  const auto refuse = [&name](std::string_view why) {
    return ConflictError({"", "pods/binding"}, name, Cat("pod ", name, why));
  };
  if (pod.metadata().has_deletion_timestamp())
    return refuse(" is being deleted, cannot be assigned to a host");
  if (!pod.spec().node_name().empty()) {
    return refuse(Cat(" is already assigned to node ", Quote(pod.spec().node_name())));
  }
  if (!pod.spec().scheduling_gates().empty()) return refuse(" has non-empty .spec.schedulingGates");
  pod.mutable_spec()->set_node_name(node);
  SetPodCondition({"PodScheduled", "True"}, now, pod);
  return absl::OkStatus();
}

Resource<Pod>::Fields PodFields() {
  const auto node = [](const Pod& p) { return p.spec().node_name(); };
  return {
      {"spec.nodeName", node},
      {"spec.host", node},
      {"spec.schedulerName", [](const Pod& p) { return p.spec().scheduler_name(); }},
      {"spec.serviceAccountName", [](const Pod& p) { return p.spec().service_account_name(); }},
      {"spec.restartPolicy", [](const Pod& p) { return p.spec().restart_policy(); }},
      {"spec.hostNetwork",
       [](const Pod& p) -> std::string { return p.spec().host_network() ? "true" : "false"; }},
      {"status.phase", [](const Pod& p) { return p.status().phase(); }},
      {"status.podIP", [](const Pod& p) { return p.status().pod_ip(); }},
      // Kubernetes accepts this one, and gives it no value.
      {"status.podIPs", [](const Pod&) { return std::string(); }},
      {"status.nominatedNodeName", [](const Pod& p) { return p.status().nominated_node_name(); }},
  };
}

}  // namespace

void SetPodCondition(const PodConditionChange& change, absl::Time now, Pod& pod) {
  auto& conditions = *pod.mutable_status()->mutable_conditions();
  const auto found = std::ranges::find(conditions, change.type, &core::v1::PodCondition::type);
  core::v1::PodCondition& condition = found != conditions.end() ? *found : *conditions.Add();
  if (condition.status() != change.status)
    *condition.mutable_last_transition_time() = MakeTime(now);
  condition.set_type(change.type);
  condition.set_status(change.status);
  condition.set_reason(change.reason);
  condition.set_message(change.message);
  condition.clear_last_probe_time();
  condition.clear_observed_generation();
}

ResourceDefinition DefinePods(const std::shared_ptr<Clock>& clock) {
  const auto prepare = [clock](Pod& pod, const Pod* old) {
    DropDisabledFields(*pod.mutable_spec(), old != nullptr ? &old->spec() : nullptr);
    if (old == nullptr) PrepareNewPod(clock->Now(), pod);
  };
  ResourceDefinition pods = Resource<Pod>{
      .fields = PodFields(),
      .style = ResourceStyle::kBuiltin,
      .return_deleted = true,
      .raises_generation = SpecChanged<Pod>,
      .write = {.prepare = prepare, .validate = ValidatePod, .warn = WarnOfPod},
      .status = {.prepare = PreparePodStatus,
                 .validate = ValidatePodStatus,
                 .warn = WarnOfPodStatus},
      .table = PodTable(),
  };
  pods.strategy.deletion.grace_period = PodGracePeriod;
  pods.table.completed = FinalPodPhase;
  return pods;
}

absl::Status AddPods(Catalog& catalog) {
  const std::shared_ptr<Clock> clock = catalog.assembly().api.clock;
  KEELSON_RETURN_IF_ERROR(catalog.Add(DefinePods(clock)));

  AddSpecSubresource(catalog, "ephemeralcontainers", KeepAllButEphemeralContainers,
                     ValidatePodDebugging);
  AddSpecSubresource(catalog, "resize", KeepAllButSizes, ValidatePodResize);
  const rest::Route binding = MakeBindingRoute(
      *catalog.Find<Pod>(), {.assign = [clock](Object& pod, const std::string& node) {
        return AssignPod(node, clock->Now(), pod.As<Pod>());
      }});
  catalog.assembly().routes.push_back(binding);
  catalog.assembly().routes.push_back({.resource = *binding.body, .service = binding.service});
  return absl::OkStatus();
}

}  // namespace keelson::resources
