// SPDX-License-Identifier: Apache-2.0
//
// The calls that the agent makes.
#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "node/simulated/simulated_state.h"

namespace keelson::node {
namespace {

std::string SimulatedImageId(const std::string& name) { return "simulated:" + name; }

absl::Status NoSuch(std::string_view what, const std::string& name) {
  return absl::NotFoundError(Cat("there is no ", what, " ", Quote(name)));
}

}  // namespace

absl::StatusOr<RuntimeInfo> SimulatedRuntime::Info(const Context& /*ctx*/) {
  KEELSON_RETURN_IF_ERROR(state_->Enter().status());
  return RuntimeInfo{.name = "simulated",
                     .version = "1",
                     .sandbox_image = state_->options.sandbox_image,
                     .simulated = true,
                     .probes = true};
}

bool SimulatedRuntime::Listen(const Listener& listener) {
  const std::lock_guard lock(state_->mutex);
  state_->listener = listener;
  return true;
}

absl::StatusOr<std::vector<PodState>> SimulatedRuntime::ListPods(const Context& /*ctx*/) {
  KEELSON_ASSIGN_OR_RETURN(const auto lock, state_->Enter());
  std::vector<PodState> states;
  for (const auto& [uid, pod] : state_->pods) states.push_back(state_->Describe(pod));
  return states;
}

absl::StatusOr<PodState> SimulatedRuntime::GetPod(const Context& /*ctx*/, const std::string& uid) {
  KEELSON_ASSIGN_OR_RETURN(const auto lock, state_->Enter());
  const auto found = state_->pods.find(uid);
  return found == state_->pods.end() ? PodState() : state_->Describe(found->second);
}

absl::StatusOr<std::string> SimulatedRuntime::RunSandbox(const Context& /*ctx*/,
                                                         const SandboxConfig& config) {
  KEELSON_ASSIGN_OR_RETURN(const auto lock, state_->Enter());
  const std::string& image = state_->options.sandbox_image;
  if (!image.empty() && !state_->images.contains(SimulatedImageId(image))) {
    return NoSuch("image", image);
  }
  std::string id = Cat(config.pod.uid, "_", config.attempt);
  if (const SimulatedPod* pod = state_->OwnerOf(id);
      pod != nullptr && pod->sandboxes.contains(id)) {
    return absl::AlreadyExistsError(Cat("there is a sandbox ", Quote(id), " already"));
  }
  SimulatedSandbox sandbox{config};
  if (!config.host_network) {
    KEELSON_ASSIGN_OR_RETURN(sandbox.address, state_->TakeAddress());
  }
  state_->pods[config.pod.uid].sandboxes.emplace(id, std::move(sandbox));
  return id;
}

absl::Status SimulatedRuntime::StopSandbox(const Context& /*ctx*/, const std::string& id) {
  KEELSON_ASSIGN_OR_RETURN(const auto lock, state_->Enter());
  SimulatedPod* pod = state_->OwnerOf(id);
  if (pod == nullptr || !pod->sandboxes.contains(id)) return absl::OkStatus();
  state_->Kill(*pod, id);
  state_->addresses.erase(std::exchange(pod->sandboxes.at(id).address, 0));
  return absl::OkStatus();
}

absl::Status SimulatedRuntime::RemoveSandbox(const Context& /*ctx*/, const std::string& id) {
  KEELSON_ASSIGN_OR_RETURN(const auto lock, state_->Enter());
  SimulatedPod* pod = state_->OwnerOf(id);
  if (pod == nullptr || !pod->sandboxes.contains(id)) return absl::OkStatus();
  const auto sandbox = pod->sandboxes.extract(id);
  state_->addresses.erase(sandbox.mapped().address);
  std::erase_if(pod->containers,
                [&id](const auto& entry) { return entry.second.sandbox_id == id; });
  if (pod->sandboxes.empty()) state_->pods.erase(sandbox.mapped().config.pod.uid);
  state_->Stir();
  return absl::OkStatus();
}

absl::StatusOr<std::string> SimulatedRuntime::CreateContainer(const Context& /*ctx*/,
                                                              const std::string& sandbox_id,
                                                              const SandboxConfig& /*sandbox*/,
                                                              const ContainerConfig& config) {
  KEELSON_ASSIGN_OR_RETURN(const auto lock, state_->Enter());
  SimulatedPod* pod = state_->OwnerOf(sandbox_id);
  if (pod == nullptr || !pod->sandboxes.contains(sandbox_id) ||
      !pod->sandboxes.at(sandbox_id).ready) {
    return NoSuch("running sandbox", sandbox_id);
  }
  if (!state_->images.contains(config.image_id)) return NoSuch("image", config.image);
  std::string id = Cat(pod->identity().uid, "_", config.name, "_", config.attempt);
  SimulatedContainer container{sandbox_id, config, state_->ScriptOf(*pod, config)};
  if (!pod->containers.emplace(id, std::move(container)).second) {
    return absl::AlreadyExistsError(Cat("there is a container ", Quote(id), " already"));
  }
  return id;
}

absl::Status SimulatedRuntime::StartContainer(const Context& /*ctx*/, const std::string& id) {
  KEELSON_ASSIGN_OR_RETURN(const auto lock, state_->Enter());
  SimulatedContainer* container = state_->FindContainer(id);
  if (container == nullptr) return NoSuch("container", id);
  const absl::Time now = state_->options.clock->Now();
  if (std::exchange(container->launched, true) || container->ends <= now) return absl::OkStatus();
  container->starts = now + container->script->start_time;
  const AnnotatedScript annotated = state_->OwnerOf(id)->AnnotatedFor(container->config.name);
  container->PlanEnd(annotated, now);
  for (const std::string& line : container->script->log) {
    container->log.Write(container->starts, line);
  }
  if (!annotated.log.empty()) container->log.Write(container->starts, annotated.log);
  state_->Stir();
  return absl::OkStatus();
}

absl::Status SimulatedRuntime::StopContainer(const Context& /*ctx*/, const std::string& id,
                                             absl::Duration grace) {
  KEELSON_ASSIGN_OR_RETURN(const auto lock, state_->Enter());
  if (SimulatedContainer* container = state_->FindContainer(id)) {
    const absl::Time now = state_->options.clock->Now();
    if (grace <= absl::ZeroDuration()) container->EndAt(now, 137);
    container->EndAt(now + container->script->stop_time, 0);
    container->signalled = true;
    state_->Stir();
  }
  return absl::OkStatus();
}

absl::Status SimulatedRuntime::RemoveContainer(const Context& /*ctx*/, const std::string& id) {
  KEELSON_ASSIGN_OR_RETURN(const auto lock, state_->Enter());
  if (SimulatedPod* pod = state_->OwnerOf(id)) pod->containers.erase(id);
  state_->Stir();
  return absl::OkStatus();
}

absl::StatusOr<ProbeResult> SimulatedRuntime::RunProbe(const Context& /*ctx*/,
                                                       const std::string& id, const Probe& probe) {
  KEELSON_ASSIGN_OR_RETURN(const auto lock, state_->Enter());
  KEELSON_ASSIGN_OR_RETURN(const SimulatedContainer* container, state_->FindRunning(id));
  const ProbeForecasts forecasts =
      state_->Forecast(*state_->OwnerOf(id), *container, state_->options.clock->Now());
  if (forecasts.of(probe.purpose).passes) return ProbeResult{.passed = true};
  return ProbeResult{.output = "it is scripted to fail"};
}

absl::StatusOr<Image> SimulatedRuntime::FindImage(const Context& /*ctx*/, const std::string& name) {
  KEELSON_ASSIGN_OR_RETURN(const auto lock, state_->Enter());
  const auto found = state_->images.find(SimulatedImageId(name));
  if (found == state_->images.end()) return NoSuch("image", name);
  return found->second;
}

absl::Status SimulatedRuntime::PullImage(const Context& ctx, const std::string& name) {
  KEELSON_ASSIGN_OR_RETURN(auto lock, state_->Enter());
  const SharedScript script = state_->ScriptOf(name);
  lock.unlock();
  const Clock& clock = *state_->options.clock;
  KEELSON_RETURN_IF_ERROR(clock.SleepUntil(ctx, clock.Now() + script->pull_time));
  KEELSON_RETURN_IF_ERROR(script->pull_error);
  KEELSON_ASSIGN_OR_RETURN(lock, state_->Enter());
  const std::string id = SimulatedImageId(name);
  state_->images[id] = {.id = id, .names = {name}, .size_bytes = script->size_bytes, .user = 1000};
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Image>> SimulatedRuntime::ListImages(const Context& /*ctx*/) {
  KEELSON_ASSIGN_OR_RETURN(const auto lock, state_->Enter());
  std::vector<Image> images;
  for (const auto& [id, image] : state_->images) images.push_back(image);
  return images;
}

absl::Status SimulatedRuntime::RemoveImage(const Context& /*ctx*/, const std::string& id) {
  KEELSON_ASSIGN_OR_RETURN(const auto lock, state_->Enter());
  state_->images.erase(id);
  return absl::OkStatus();
}

absl::StatusOr<FileSystemUsage> SimulatedRuntime::ImageFileSystem(const Context& /*ctx*/) {
  KEELSON_ASSIGN_OR_RETURN(const auto lock, state_->Enter());
  FileSystemUsage usage{state_->options.disk_bytes, state_->options.disk_bytes};
  for (const auto& [id, image] : state_->images) {
    usage.available_bytes -= std::min(usage.available_bytes, image.size_bytes);
  }
  return usage;
}

}  // namespace keelson::node
