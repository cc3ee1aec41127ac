// SPDX-License-Identifier: Apache-2.0
//
// The calls that a test makes. Those of the agent are in simulated_runtime.cc.
#include "keelson/node/simulated.h"

#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "node/simulated/simulated_state.h"

namespace keelson::node {
namespace {

constexpr int kMaxSimulatedNodes = 8192;
constexpr std::uint64_t kAddressesPerNode = 1024;

absl::Status NotOnNode(const ObjectKey& pod, std::string_view what) {
  return absl::NotFoundError(Cat("pod ", Quote(pod.ToString()), " has no ", what, " on this node"));
}

// The entry with the highest attempt among those that `matches`, or null.
template <typename Map, typename Predicate>
auto* Newest(Map& entries, const Predicate& matches) {
  typename Map::value_type* newest = nullptr;
  for (auto& entry : entries) {
    if (!matches(entry.second)) continue;
    if (newest == nullptr || newest->second.config.attempt < entry.second.config.attempt) {
      newest = &entry;
    }
  }
  return newest;
}

SimulatedContainer* NewestRun(SimulatedPod* pod, const std::string& name) {
  if (pod == nullptr) return nullptr;
  auto* entry = Newest(pod->containers, [&](const auto& run) { return run.config.name == name; });
  return entry == nullptr ? nullptr : &entry->second;
}

absl::StatusOr<SimulatedContainer*> RunningIn(SimulatedPod* held, const ObjectKey& pod,
                                              const std::string& container, absl::Time now) {
  SimulatedContainer* run = NewestRun(held, container);
  if (run != nullptr && run->PhaseAt(now) == ContainerState::Phase::kRunning) return run;
  return NotOnNode(pod, Cat("running container ", Quote(container)));
}

auto* NewestSandbox(SimulatedPod* pod) {
  return pod == nullptr ? nullptr : Newest(pod->sandboxes, [](const auto&) { return true; });
}

}  // namespace

SimulatedRuntime::SimulatedRuntime(SimulatedRuntimeOptions options)
    : state_(new State{std::move(options)}) {}

SimulatedRuntime::~SimulatedRuntime() = default;

void SimulatedRuntime::Script(const std::string& image, ImageScript script) {
  state_->Script(image, std::make_shared<ImageScript>(std::move(script)));
}

void SimulatedRuntime::ScriptPod(const ObjectKey& pod, ImageScript script,
                                 const std::string& container) {
  state_->ScriptPod(pod, container, std::make_shared<ImageScript>(std::move(script)));
}

absl::Status SimulatedRuntime::WriteLog(const ObjectKey& pod, const std::string& container,
                                        std::string_view lines) {
  const std::lock_guard lock(state_->mutex);
  const absl::Time now = state_->options.clock->Now();
  KEELSON_ASSIGN_OR_RETURN(SimulatedContainer * run,
                           RunningIn(state_->Named(pod), pod, container, now));
  run->log.Write(now, lines);
  state_->Stir();
  return absl::OkStatus();
}

absl::Status SimulatedRuntime::SetProbe(const ObjectKey& pod, const std::string& container,
                                        Probe::Purpose purpose, bool passes) {
  std::unique_lock lock(state_->mutex);
  SimulatedPod* held = state_->Named(pod);
  KEELSON_ASSIGN_OR_RETURN(SimulatedContainer * run,
                           RunningIn(held, pod, container, state_->options.clock->Now()));
  run->set_probes.at(static_cast<std::size_t>(purpose)) = passes;
  state_->Notify(lock, *held);
  return absl::OkStatus();
}

absl::Status SimulatedRuntime::Exit(const ObjectKey& pod, const std::string& container,
                                    std::int32_t exit_code) {
  std::unique_lock lock(state_->mutex);
  const absl::Time now = state_->options.clock->Now();
  SimulatedPod* held = state_->Named(pod);
  KEELSON_ASSIGN_OR_RETURN(SimulatedContainer * run, RunningIn(held, pod, container, now));
  run->EndAt(now, exit_code);
  state_->Stir();
  state_->Notify(lock, *held);
  return absl::OkStatus();
}

absl::Status SimulatedRuntime::KillSandbox(const ObjectKey& pod) {
  std::unique_lock lock(state_->mutex);
  SimulatedPod* held = state_->Named(pod);
  const auto* sandbox = NewestSandbox(held);
  if (sandbox == nullptr || !sandbox->second.ready) return NotOnNode(pod, "running sandbox");
  state_->Kill(*held, sandbox->first);
  state_->Notify(lock, *held);
  return absl::OkStatus();
}

void SimulatedRuntime::SetDown(bool down) {
  const std::lock_guard lock(state_->mutex);
  state_->down = down;
}

absl::StatusOr<SandboxConfig> SimulatedRuntime::ConfigOf(const ObjectKey& pod) const {
  const std::lock_guard lock(state_->mutex);
  const auto* sandbox = NewestSandbox(state_->Named(pod));
  if (sandbox == nullptr) return NotOnNode(pod, "sandbox");
  return sandbox->second.config;
}

absl::StatusOr<ContainerConfig> SimulatedRuntime::ConfigOf(const ObjectKey& pod,
                                                           const std::string& container) const {
  const std::lock_guard lock(state_->mutex);
  const SimulatedContainer* run = NewestRun(state_->Named(pod), container);
  if (run == nullptr) return NotOnNode(pod, Cat("container ", Quote(container)));
  return run->config;
}

SimulatedPods::SimulatedPods(const std::vector<NodeOptions>& nodes) {
  for (const NodeOptions& node : nodes) {
    auto simulated = std::dynamic_pointer_cast<SimulatedRuntime>(node.runtime);
    if (simulated != nullptr) runtimes_.push_back(std::move(simulated));
  }
}

void SimulatedPods::Script(const std::string& image, ImageScript script) const {
  const SharedScript shared = std::make_shared<ImageScript>(std::move(script));
  for (const auto& runtime : runtimes_) runtime->state_->Script(image, shared);
}

void SimulatedPods::ScriptPod(const ObjectKey& pod, ImageScript script,
                              const std::string& container) const {
  const SharedScript shared = std::make_shared<ImageScript>(std::move(script));
  for (const auto& runtime : runtimes_) runtime->state_->ScriptPod(pod, container, shared);
}

absl::Status SimulatedPods::WriteLog(const ObjectKey& pod, const std::string& container,
                                     std::string_view lines) const {
  KEELSON_ASSIGN_OR_RETURN(SimulatedRuntime * host, HostOf(pod));
  return host->WriteLog(pod, container, lines);
}

absl::Status SimulatedPods::SetProbe(const ObjectKey& pod, const std::string& container,
                                     Probe::Purpose purpose, bool passes) const {
  KEELSON_ASSIGN_OR_RETURN(SimulatedRuntime * host, HostOf(pod));
  return host->SetProbe(pod, container, purpose, passes);
}

absl::Status SimulatedPods::Exit(const ObjectKey& pod, const std::string& container,
                                 std::int32_t exit_code) const {
  KEELSON_ASSIGN_OR_RETURN(SimulatedRuntime * host, HostOf(pod));
  return host->Exit(pod, container, exit_code);
}

absl::Status SimulatedPods::KillSandbox(const ObjectKey& pod) const {
  KEELSON_ASSIGN_OR_RETURN(SimulatedRuntime * host, HostOf(pod));
  return host->KillSandbox(pod);
}

absl::StatusOr<SandboxConfig> SimulatedPods::ConfigOf(const ObjectKey& pod) const {
  KEELSON_ASSIGN_OR_RETURN(const SimulatedRuntime* host, HostOf(pod));
  return host->ConfigOf(pod);
}

absl::StatusOr<ContainerConfig> SimulatedPods::ConfigOf(const ObjectKey& pod,
                                                        const std::string& container) const {
  KEELSON_ASSIGN_OR_RETURN(const SimulatedRuntime* host, HostOf(pod));
  return host->ConfigOf(pod, container);
}

// A node may still hold what is left of an earlier pod of that name.
absl::StatusOr<SimulatedRuntime*> SimulatedPods::HostOf(const ObjectKey& pod) const {
  SimulatedRuntime* host = nullptr;
  for (const auto& runtime : runtimes_) {
    const std::lock_guard lock(runtime->state_->mutex);
    const auto* sandbox = NewestSandbox(runtime->state_->Named(pod));
    if (sandbox == nullptr) continue;
    host = runtime.get();
    if (sandbox->second.ready) break;
  }
  if (host != nullptr) return host;
  return absl::NotFoundError(Cat("pod ", Quote(pod.ToString()), " is on no simulated node"));
}

absl::StatusOr<std::vector<NodeOptions>> SimulatedNodes(int count,
                                                        const std::shared_ptr<Clock>& clock) {
  if (count < 0 || count > kMaxSimulatedNodes) {
    return absl::InvalidArgumentError(
        Cat("there can be 0 to ", kMaxSimulatedNodes, " simulated nodes, not ", count));
  }
  const IpNetwork node_network = *IpNetwork::Parse("172.16.0.0/12");
  const IpNetwork pod_networks = *IpNetwork::Parse("10.128.0.0/9");
  std::vector<NodeOptions> nodes;
  for (int i = 0; i < count; ++i) {
    const SimulatedRuntimeOptions runtime{
        .clock = clock,
        .pod_network =
            *IpNetwork::Parse(pod_networks.At(i * kAddressesPerNode).ToString() + "/22")};
    nodes.push_back({.name = Cat("node-", i),
                     .runtime = std::make_shared<SimulatedRuntime>(runtime),
                     .ip = node_network.At(i + 1).ToString(),
                     .capacity = {{"cpu", "32"},
                                  {"memory", "128Gi"},
                                  {"ephemeral-storage", "100Gi"},
                                  {"pods", "110"}},
                     .dns = {.servers = {"10.0.0.10"}, .domain = "cluster.local"}});
  }
  return nodes;
}

}  // namespace keelson::node
