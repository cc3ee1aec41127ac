// SPDX-License-Identifier: Apache-2.0
//
// Nodes on which pods seem to run, for tests and demonstrations. Nothing touches the host.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "keelson/base/clock.h"
#include "keelson/meta/identifiers.h"
#include "keelson/meta/ip.h"
#include "keelson/node/agent.h"
#include "keelson/node/runtime.h"

namespace keelson::node {

// How an image behaves. By default it is pulled and started at once, runs until it is told to stop,
// and then exits at once with 0.
struct ImageScript {
  absl::Status pull_error;
  absl::Duration pull_time;  // Of the delays, only this one occupies a thread: a pull worker.
  absl::Duration start_time;
  absl::Duration run_time = absl::InfiniteDuration();
  std::int32_t exit_code = 0;  // After `run_time`.
  absl::Duration stop_time;    // From the stop signal. If it is killed first, it exits with 137.
  std::uint64_t size_bytes = 1 << 20;
};

struct SimulatedRuntimeOptions {
  std::shared_ptr<Clock> clock = SystemClock();
  // Pods get all but its first two addresses and its last.
  IpNetwork pod_network = *IpNetwork::Parse("10.128.0.0/22");
  std::uint64_t disk_bytes = std::uint64_t{100} << 30;
  std::string sandbox_image;  // If empty, sandboxes need none.
};

// A container runtime that only keeps records. It has no thread: states follow from its clock.
// Every image exists, and runs as user 1000. Thread-safe; only PullImage blocks.
class SimulatedRuntime : public ContainerRuntime {
 public:
  explicit SimulatedRuntime(SimulatedRuntimeOptions options = {});
  ~SimulatedRuntime() override;

  // For the pulls and containers of `image` from now on.
  void Script(const std::string& image, ImageScript script);
  // Ends a container, or a sandbox and all in it. NotFound: it is not running.
  absl::Status Exit(const ObjectKey& pod, const std::string& container, std::int32_t exit_code);
  absl::Status KillSandbox(const ObjectKey& pod);
  // While it is down the agent's calls fail with Unavailable, and the containers run on.
  void SetDown(bool down);

  // What the pod's newest sandbox, or a container's newest run, was given. NotFound: there is none.
  absl::StatusOr<SandboxConfig> ConfigOf(const ObjectKey& pod) const;
  absl::StatusOr<ContainerConfig> ConfigOf(const ObjectKey& pod,
                                           const std::string& container) const;

  absl::StatusOr<RuntimeInfo> Info(const Context& ctx) override;
  bool Listen(const Listener& listener) override;
  absl::StatusOr<std::vector<PodState>> ListPods(const Context& ctx) override;
  absl::StatusOr<PodState> GetPod(const Context& ctx, const std::string& uid) override;
  absl::StatusOr<std::string> RunSandbox(const Context& ctx, const SandboxConfig& config) override;
  absl::Status StopSandbox(const Context& ctx, const std::string& id) override;
  absl::Status RemoveSandbox(const Context& ctx, const std::string& id) override;
  absl::StatusOr<std::string> CreateContainer(const Context& ctx, const std::string& sandbox_id,
                                              const SandboxConfig& sandbox,
                                              const ContainerConfig& config) override;
  absl::Status StartContainer(const Context& ctx, const std::string& id) override;
  absl::Status StopContainer(const Context& ctx, const std::string& id,
                             absl::Duration grace) override;
  absl::Status RemoveContainer(const Context& ctx, const std::string& id) override;
  absl::StatusOr<Image> FindImage(const Context& ctx, const std::string& name) override;
  absl::Status PullImage(const Context& ctx, const std::string& name) override;
  absl::StatusOr<std::vector<Image>> ListImages(const Context& ctx) override;
  absl::Status RemoveImage(const Context& ctx, const std::string& id) override;
  absl::StatusOr<FileSystemUsage> ImageFileSystem(const Context& ctx) override;

 private:
  struct State;
  const std::unique_ptr<State> state_;
};

// node-0, node-1, ..., each with a SimulatedRuntime, 32 CPUs, 128Gi of memory and room for 110
// pods. Their addresses are in 172.16.0.0/12, and their pods' in 10.128.0.0/9; no two are alike.
//
// InvalidArgument: `count` is not between 0 and 8192.
absl::StatusOr<std::vector<NodeOptions>> SimulatedNodes(
    int count, const std::shared_ptr<Clock>& clock = SystemClock());

}  // namespace keelson::node
