// SPDX-License-Identifier: Apache-2.0
//
// The calls that a test makes. Those of the agent are in simulated_runtime.cc.
#include "keelson/node/simulated.h"

#include <utility>

#include "base/strings.h"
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

auto* NewestSandbox(SimulatedPod* pod) {
  return pod == nullptr ? nullptr : Newest(pod->sandboxes, [](const auto&) { return true; });
}

}  // namespace

SimulatedRuntime::SimulatedRuntime(SimulatedRuntimeOptions options)
    : state_(new State{std::move(options)}) {}

SimulatedRuntime::~SimulatedRuntime() = default;

void SimulatedRuntime::Script(const std::string& image, ImageScript script) {
  const std::lock_guard lock(state_->mutex);
  state_->scripts[image] = std::move(script);
}

absl::Status SimulatedRuntime::Exit(const ObjectKey& pod, const std::string& container,
                                    std::int32_t exit_code) {
  std::unique_lock lock(state_->mutex);
  const absl::Time now = state_->options.clock->Now();
  SimulatedPod* held = state_->Named(pod);
  SimulatedContainer* run = NewestRun(held, container);
  if (run == nullptr || run->PhaseAt(now) != ContainerState::Phase::kRunning) {
    return NotOnNode(pod, Cat("running container ", Quote(container)));
  }
  run->EndAt(now, exit_code);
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
