// SPDX-License-Identifier: Apache-2.0
#include "node/api/found_pod.h"

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/client/api.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/validation.h"

namespace keelson::node {
namespace {

const core::v1::ContainerStatus* StatusOfContainer(const core::v1::PodStatus& status,
                                                   const std::string& name) {
  for (const auto* list : {&status.container_statuses(), &status.init_container_statuses(),
                           &status.ephemeral_container_statuses()}) {
    for (const core::v1::ContainerStatus& one : *list) {
      if (one.name() == name) return &one;
    }
  }
  return nullptr;
}

std::string WhyNoLog(const core::v1::ContainerState& state) {
  if (state.has_terminated()) return "is terminated";
  const std::string& reason = state.waiting().reason();
  if (reason.empty()) return "is waiting to start - no logs yet";
  if (reason == "ErrImagePull") return "is waiting to start: image can't be pulled";
  return Cat("is waiting to start: ",
             reason == "ImagePullBackOff" ? "trying and failing to pull image" : reason);
}

}  // namespace

absl::StatusOr<FoundPod> FoundPod::Find(const Context& ctx, const Client& client,
                                        const std::string& node_name, ContainerRuntime& runtime,
                                        const ObjectKey& key, const std::string& uid) {
  const auto absent = [&key] {
    return MakeError(Reason::kNotFound, Cat("pod ", Quote(key.name), " does not exist"));
  };
  if (!CheckDnsSubdomain(key.namespace_).empty() || !CheckDnsSubdomain(key.name).empty()) {
    return absent();
  }
  absl::StatusOr<core::v1::Pod> pod = Api<core::v1::Pod>(client, key.namespace_).Get(ctx, key.name);
  if (IsNotFound(pod.status())) return absent();
  if (!pod.ok()) return InternalError(Cat("the node cannot get the pod: ", pod.status().message()));
  if (pod->spec().node_name() != node_name || (!uid.empty() && uid != pod->metadata().uid())) {
    return absent();
  }
  FoundPod found;
  found.pod_ = *std::move(pod);
  // GetPod may not overlap with the agent's calls about the same pod.
  KEELSON_ASSIGN_OR_RETURN(std::vector<PodState> all, runtime.ListPods(ctx));
  for (PodState& held : all) {
    if (held.pod.uid == found.pod_.metadata().uid()) found.held_ = std::move(held);
  }
  return found;
}

absl::StatusOr<std::string> FoundPod::LogId(const std::string& container, bool previous) const {
  KEELSON_ASSIGN_OR_RETURN(const std::string shown, IdInStatus(container, previous));
  for (const ContainerState& run : held_.containers) {
    if (run.name == container && shown.ends_with("://" + run.id)) return run.id;
  }
  return BadRequestError(Cat("unable to retrieve container logs for ", shown));
}

absl::StatusOr<std::string> FoundPod::RunningId(const std::string& container) const {
  for (const ContainerState& run : held_.containers) {
    if (run.name == container && run.phase == ContainerState::Phase::kRunning) return run.id;
  }
  return MakeError(Reason::kInternalError, Cat("container not found (", Quote(container), ")"));
}

absl::StatusOr<std::string> FoundPod::SandboxId() const {
  for (const SandboxState& sandbox : held_.sandboxes) {
    if (sandbox.ready) return sandbox.id;
  }
  const meta::v1::ObjectMeta& metadata = pod_.metadata();
  return MakeError(
      Reason::kInternalError,
      Cat("pod not found (", Quote(Cat(metadata.name(), "_", metadata.namespace_())), ")"));
}

bool FoundPod::HasTerminal(const std::string& container) const {
  const core::v1::Container* const spec = SpecOf(container);
  return spec != nullptr && spec->tty();
}

const core::v1::Container* FoundPod::SpecOf(const std::string& container) const {
  for (const auto* list : {&pod_.spec().containers(), &pod_.spec().init_containers()}) {
    for (const core::v1::Container& one : *list) {
      if (one.name() == container) return &one;
    }
  }
  return nullptr;
}

absl::StatusOr<std::string> FoundPod::IdInStatus(const std::string& container,
                                                 bool previous) const {
  const std::string in_pod = Cat(" in pod ", Quote(pod_.metadata().name()));
  const std::string named = Cat("container ", Quote(container));
  const core::v1::ContainerStatus* const status = StatusOfContainer(pod_.status(), container);
  if (status == nullptr) {
    return SpecOf(container) != nullptr
               ? BadRequestError(Cat(named, in_pod, " is not available"))
               : MakeError(Reason::kNotFound, Cat(named, " not found", in_pod));
  }
  const core::v1::ContainerState& state = status->state();
  if (!previous && state.has_running()) return status->container_id();
  if (const std::string& id = state.terminated().container_id(); !previous && !id.empty())
    return id;
  if (const std::string& id = status->last_state().terminated().container_id(); !id.empty())
    return id;
  return BadRequestError(previous ? Cat("previous terminated ", named, in_pod, " not found")
                                  : Cat(named, in_pod, " ", WhyNoLog(state)));
}

}  // namespace keelson::node
