// SPDX-License-Identifier: Apache-2.0
//
// Nodes on which pods seem to run, for tests and demonstrations. Nothing touches the host.
// See docs/simulated-nodes.md.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "keelson/base/clock.h"
#include "keelson/meta/identifiers.h"
#include "keelson/meta/ip.h"
#include "keelson/node/agent.h"
#include "keelson/node/runtime.h"

namespace keelson::node {

// When a container passes a probe, counted from its start. By default, always.
struct ProbeScript {
  absl::Duration passes_after;
  absl::Duration fails_after = absl::InfiniteDuration();
};
inline constexpr ProbeScript kFailing{.passes_after = absl::InfiniteDuration()};

// An exec or an attach. Valid during the call.
struct SimulatedProcess {
  ObjectKey pod;
  std::string container;
  std::vector<std::string> command;  // Empty for an attach.
  ProcessStreams& streams;
};

// These two are called on the thread of each request, with no lock held, and may block. `ctx` ends
// when the caller hangs up or the container exits. An error or an exception goes to the caller.
//
// Returns the exit code, which for an attach is not used.
using ProcessScript =
    std::function<absl::StatusOr<int>(const Context& ctx, const SimulatedProcess& process)>;
// Serves one connection, which closes when it returns.
using PortScript =
    std::function<absl::Status(const Context& ctx, const ObjectKey& pod, http::Duplex& caller)>;

// Whatever the command, writes `output`, and `errors` to the standard error, and exits.
ProcessScript Prints(std::string output, int exit_code = 0, std::string errors = {});
// Sends `reply` and closes: at once, or if that begins with "HTTP/", once a request's head has
// come.
PortScript Replies(std::string reply);

// How an image behaves. By default it is pulled and started at once, passes its probes at once,
// writes nothing, runs until it is told to stop, and then exits at once with 0. In a pod that has a
// controller, an init container with no run time exits at once.
struct ImageScript {
  absl::Status pull_error;
  absl::Duration pull_time;  // Of the delays, only this one occupies a thread: a pull worker.
  absl::Duration start_time;
  absl::Duration run_time = absl::InfiniteDuration();
  std::int32_t exit_code = 0;  // After `run_time`.
  absl::Duration stop_time;    // From the stop signal. If it is killed first, it exits with 137.
  std::uint64_t size_bytes = 1 << 20;
  std::vector<std::string> log;  // The lines that each run starts with.

  // The rest also hold for containers that run already.
  //
  // A probe finds these answers at its period, and acts on them at its thresholds. With no
  // readiness probe, a container is ready just while `readiness` passes.
  ProbeScript startup;
  ProbeScript readiness;
  ProbeScript liveness;
  ProcessScript exec;    // Without it, an exec fails. Probes do not call it.
  ProcessScript attach;  // Without it, an attach gets the lines that are logged from then on.
  std::map<std::uint16_t, PortScript> ports;  // On any other, nothing listens.
};

struct SimulatedRuntimeOptions {
  std::shared_ptr<Clock> clock = SystemClock();
  // Pods get all but its first two addresses and its last.
  IpNetwork pod_network = *IpNetwork::Parse("10.128.0.0/22");
  std::uint64_t disk_bytes = std::uint64_t{100} << 30;
  std::string sandbox_image;  // If empty, sandboxes need none.
};

// A container runtime that only keeps records. It has no thread: states follow from its clock.
// Every image exists, and runs as user 1000. Thread-safe; only PullImage and the streams block.
class SimulatedRuntime : public ContainerRuntime {
 public:
  explicit SimulatedRuntime(SimulatedRuntimeOptions options = {});
  ~SimulatedRuntime() override;

  // For the pulls and containers of `image` from now on.
  void Script(const std::string& image, ImageScript script);
  // For the pods of that name, or one container of theirs, in place of its image's script. Pulls
  // still follow the image's. A pod's annotations beat both.
  void ScriptPod(const ObjectKey& pod, ImageScript script, const std::string& container = {});
  // Adds a line, or several with "\n" between them. A run keeps about its last MiB.
  // NotFound: it is not running.
  absl::Status WriteLog(const ObjectKey& pod, const std::string& container, std::string_view lines);
  // From now until this run ends, in place of its script. NotFound: it is not running.
  absl::Status SetProbe(const ObjectKey& pod, const std::string& container, Probe::Purpose purpose,
                        bool passes);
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
  absl::StatusOr<ProbeResult> RunProbe(const Context& ctx, const std::string& id,
                                       const Probe& probe) override;
  absl::Status ReadLog(const Context& ctx, const std::string& id, const LogQuery& query,
                       const LogSink& sink) override;
  absl::StatusOr<int> Exec(const Context& ctx, const std::string& id,
                           const std::vector<std::string>& command,
                           ProcessStreams& streams) override;
  absl::Status Attach(const Context& ctx, const std::string& id, ProcessStreams& streams) override;
  absl::Status ForwardPort(const Context& ctx, const std::string& sandbox_id, std::uint16_t port,
                           http::Duplex& caller) override;
  absl::StatusOr<Image> FindImage(const Context& ctx, const std::string& name) override;
  absl::Status PullImage(const Context& ctx, const std::string& name) override;
  absl::StatusOr<std::vector<Image>> ListImages(const Context& ctx) override;
  absl::Status RemoveImage(const Context& ctx, const std::string& id) override;
  absl::StatusOr<FileSystemUsage> ImageFileSystem(const Context& ctx) override;

 private:
  friend class PodAnnotations;
  friend class SimulatedPods;
  struct State;
  const std::unique_ptr<State> state_;
};

// SimulatedRuntime's calls for all nodes at once: a script goes to each, and a call about a pod to
// the one that has it. A copyable, thread-safe handle.
class SimulatedPods {
 public:
  SimulatedPods() = default;
  // Passes over the nodes that have another runtime.
  explicit SimulatedPods(const std::vector<NodeOptions>& nodes);

  void Script(const std::string& image, ImageScript script) const;
  void ScriptPod(const ObjectKey& pod, ImageScript script, const std::string& container = {}) const;
  absl::Status WriteLog(const ObjectKey& pod, const std::string& container,
                        std::string_view lines) const;
  absl::Status SetProbe(const ObjectKey& pod, const std::string& container, Probe::Purpose purpose,
                        bool passes) const;
  absl::Status Exit(const ObjectKey& pod, const std::string& container,
                    std::int32_t exit_code) const;
  absl::Status KillSandbox(const ObjectKey& pod) const;
  absl::StatusOr<SandboxConfig> ConfigOf(const ObjectKey& pod) const;
  absl::StatusOr<ContainerConfig> ConfigOf(const ObjectKey& pod,
                                           const std::string& container) const;

 private:
  absl::StatusOr<SimulatedRuntime*> HostOf(const ObjectKey& pod) const;

  std::vector<std::shared_ptr<SimulatedRuntime>> runtimes_;
};

// node-0, node-1, ..., each with a SimulatedRuntime, 32 CPUs, 128Gi of memory and room for 110
// pods. Their addresses are in 172.16.0.0/12, and their pods' in 10.128.0.0/9; no two are alike.
//
// InvalidArgument: `count` is not between 0 and 8192.
absl::StatusOr<std::vector<NodeOptions>> SimulatedNodes(
    int count, const std::shared_ptr<Clock>& clock = SystemClock());

}  // namespace keelson::node
