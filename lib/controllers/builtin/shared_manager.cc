// SPDX-License-Identifier: Apache-2.0
#include "controllers/builtin/shared_manager.h"

#include <utility>

#include "base/strings.h"
#include "keelson/api/core/v1/endpoints.pb.h"
#include "keelson/api/core/v1/node.pb.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/api/core/v1/service.pb.h"
#include "keelson/api/discovery/v1/types.pb.h"

namespace keelson::controllers {
namespace {

using ContainerList = google::protobuf::RepeatedPtrField<core::v1::Container>;

void TrimContainers(ContainerList& from, ContainerList& to) {
  for (core::v1::Container& container : from) {
    const bool requests = !container.resources().requests().empty();
    if (container.ports().empty() && !requests) continue;
    core::v1::Container& kept = *to.Add();
    kept.mutable_ports()->Swap(container.mutable_ports());
    if (requests) *kept.mutable_resources()->mutable_requests() = container.resources().requests();
    if (container.has_restart_policy()) kept.set_restart_policy(container.restart_policy());
  }
}

core::v1::PodSpec TrimmedSpec(core::v1::PodSpec& spec) {
  core::v1::PodSpec kept;
  kept.set_node_name(spec.node_name());
  *kept.mutable_overhead() = spec.overhead();
  if (spec.has_resources()) *kept.mutable_resources() = spec.resources();
  if (!spec.hostname().empty()) kept.set_hostname(spec.hostname());
  if (!spec.subdomain().empty()) kept.set_subdomain(spec.subdomain());
  TrimContainers(*spec.mutable_containers(), *kept.mutable_containers());
  TrimContainers(*spec.mutable_init_containers(), *kept.mutable_init_containers());
  return kept;
}

core::v1::PodStatus TrimmedStatus(core::v1::PodStatus& status) {
  core::v1::PodStatus kept;
  kept.set_phase(status.phase());
  kept.mutable_pod_ips()->Swap(status.mutable_pod_ips());
  for (core::v1::PodCondition& condition : *status.mutable_conditions()) {
    if (condition.type() == "Ready" ||
        (condition.type() == "PodScheduled" && condition.status() != "True")) {
      *kept.add_conditions() = std::move(condition);
    }
  }
  return kept;
}

void TrimPod(Object& object) {
  DropManagedFields(object);
  auto& pod = object.As<core::v1::Pod>();
  pod.mutable_metadata()->clear_annotations();
  // The scheduler reads much of a spec, until the pod has a node.
  if (!pod.spec().node_name().empty()) *pod.mutable_spec() = TrimmedSpec(*pod.mutable_spec());
  *pod.mutable_status() = TrimmedStatus(*pod.mutable_status());
}

void TrimNode(Object& object) {
  DropManagedFields(object);
  object.As<core::v1::Node>().mutable_status()->clear_images();
}

ManagerOptions TrimmedCaches() {
  ManagerOptions options;
  const auto trim = [&](const Kind& kind, void (*transform)(Object&)) {
    options.informers[kind.gvk.group_kind()].transform = transform;
  };
  trim(KindOf<core::v1::Pod>(), TrimPod);
  trim(KindOf<core::v1::Node>(), TrimNode);
  trim(KindOf<core::v1::Service>(), DropManagedFields);
  trim(KindOf<core::v1::Endpoints>(), DropManagedFields);
  trim(KindOf<discovery::v1::EndpointSlice>(), DropManagedFields);
  return options;
}

}  // namespace

SharedManager::SharedManager(const Client& client) : manager_(client, TrimmedCaches()) {}

void SharedManager::AddWhen(Trigger trigger, AddController add) {
  const std::lock_guard lock(mutex_);
  dormant_.push_back({std::move(trigger), std::move(add)});
}

void SharedManager::Changed(const GroupKind& kind, const ObjectMeta& metadata) {
  const std::lock_guard lock(mutex_);
  std::erase_if(dormant_, [&](const Dormant& candidate) {
    if (!candidate.trigger(kind, metadata)) return false;
    if (const absl::Status added = candidate.add(manager_); !added.ok()) {
      manager_.client().options().logger.Log(LogLevel::kError, "a controller cannot start",
                                             {{"error", ToStd(added.message())}});
    }
    if (runner_.started()) return true;
    runner_ = Thread([this](const Context& ctx) {
      if (!manager_.Run(ctx).ok()) failed_.request_stop();
    });
    return true;
  });
}

}  // namespace keelson::controllers
