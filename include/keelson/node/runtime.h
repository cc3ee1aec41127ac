// SPDX-License-Identifier: Apache-2.0
//
// What the node agent asks of a container runtime. It has the shape of Kubernetes' CRI.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "keelson/base/context.h"
#include "keelson/http/duplex.h"
#include "keelson/node/dns.h"
#include "keelson/node/probe.h"
#include "keelson/node/streams.h"

namespace keelson::node {

struct PodIdentity {
  std::string namespace_;
  std::string name;
  std::string uid;
};

struct PortMapping {
  std::string protocol = "TCP";  // Or "UDP" or "SCTP".
  std::string host_ip;           // Empty means every address.
  std::int32_t host_port = 0;
  std::int32_t container_port = 0;
};

// What the containers of a pod share.
struct SandboxConfig {
  PodIdentity pod;
  std::uint32_t attempt = 0;  // Rises with each new sandbox of a pod.
  std::string hostname;       // Empty on the host's network.
  DnsConfig dns;
  std::vector<PortMapping> ports;  // Empty on the host's network.
  bool host_network = false;
  bool host_pid = false;
  bool host_ipc = false;
  bool share_processes = false;  // One PID namespace for the pod, not one for each container.
  bool privileged = false;       // Some container is.
};

struct Mount {
  std::string host_path;
  std::string container_path;
  bool read_only = false;

  bool operator==(const Mount&) const = default;
};

// Zero means none.
struct ContainerResources {
  std::int64_t cpu_request_millis = 0;
  std::int64_t cpu_limit_millis = 0;
  std::int64_t memory_limit_bytes = 0;
};

struct ContainerSecurity {
  // If unset, the image's. The agent sets `user` or `user_name` whenever it sets `group`.
  std::optional<std::int64_t> user;
  std::string user_name;
  std::optional<std::int64_t> group;
  std::vector<std::int64_t> supplemental_groups;
  bool privileged = false;
  bool read_only_root = false;
  bool no_new_privileges = false;
  std::vector<std::string> add_capabilities;  // "NET_ADMIN" or "ALL", without "CAP_".
  std::vector<std::string> drop_capabilities;
  bool default_seccomp = false;  // The runtime's own profile. Otherwise there is none.
};

struct ContainerConfig {
  std::string name;
  std::uint32_t attempt = 0;  // The restart count.
  std::string image;          // As the pod spells it.
  std::string image_id;       // What that stood for when it was checked. Run this one.
  // Where these three are empty, the image decides.
  std::vector<std::string> command;
  std::vector<std::string> args;
  std::string working_dir;
  std::vector<std::pair<std::string, std::string>> environment;
  std::vector<Mount> mounts;
  ContainerResources resources;
  ContainerSecurity security;
  // For Attach: its standard input stays open, or only until the first to attach leaves.
  bool input = false;
  bool input_once = false;
  bool terminal = false;
};

struct SandboxState {
  std::string id;
  std::uint32_t attempt = 0;
  bool ready = false;            // False once it has stopped or died.
  std::vector<std::string> ips;  // The primary one first. None on the host's network.
};

struct ContainerState {
  enum class Phase { kCreated, kRunning, kExited, kUnknown };

  std::string id;
  std::string sandbox_id;
  // These four are the ContainerConfig's.
  std::string name;
  std::uint32_t attempt = 0;
  std::string image;
  std::string image_id;

  Phase phase = Phase::kCreated;
  absl::Time started = absl::InfinitePast();  // InfinitePast if it has not.
  absl::Time finished = absl::InfinitePast();
  std::int32_t exit_code = 0;
  std::string reason;  // Of the exit, such as "OOMKilled". May be empty.
  std::string message;
  ProbeForecasts forecasts;  // Read only if the runtime is `simulated`.
};

// All that a runtime holds of one pod, stopped or not, in any order.
struct PodState {
  PodIdentity pod;
  std::vector<SandboxState> sandboxes;
  std::vector<ContainerState> containers;
  // When this will change with no notice given, if the runtime knows. The agent looks again then.
  absl::Time changes_at = absl::InfiniteFuture();
};

struct Image {
  std::string id;
  std::vector<std::string> names;
  std::uint64_t size_bytes = 0;
  bool pinned = false;  // Never collected.
  // Whom it runs as: a number, a name or, for root, neither. Only FindImage need fill these in.
  std::optional<std::int64_t> user;
  std::string user_name;
};

struct FileSystemUsage {
  std::uint64_t capacity_bytes = 0;
  std::uint64_t available_bytes = 0;
};

struct RuntimeInfo {
  std::string name;  // Such as "containerd". Container IDs are reported as "name://id".
  std::string version;
  // The image that a sandbox needs, if any. The agent pulls it, and keeps it while it is in use.
  std::string sandbox_image;
  // Nothing really runs. So any pod is accepted, and no volume is set up or probe run.
  bool simulated = false;

  // What it can do. A pod that needs more does not run.
  bool pod_network = true;  // Otherwise only the host's.
  bool host_ports = true;
  bool resource_limits = true;
  bool privileged = true;
  bool seccomp = true;
  bool probes = false;  // RunProbe.
};

// One node's containers and images. It shows the agent only the pods that were made through it, by
// this process or an earlier one: the agent removes those that it has no Pod for.
//
// Thread-safe. The calls about one pod come one at a time. Any call may block until `ctx` ends, but
// only PullImage should take long. Stopping or removing what is stopped or gone succeeds. The agent
// shows an error's message in the pod's status, and tries again with backoff.
//
// Unavailable: the runtime is down.
class ContainerRuntime {
 public:
  using Listener = std::function<void(const std::string& pod_uid)>;

  virtual ~ContainerRuntime() = default;

  // Also the health check: the node is Ready while this succeeds.
  virtual absl::StatusOr<RuntimeInfo> Info(const Context& ctx) = 0;

  // A runtime that can tell when a container or sandbox changes by itself keeps `listener`, in
  // place of any before it, and returns true. It calls it on any thread, with no lock held, and may
  // still do so after it was replaced. If false, the agent calls ListPods every second and
  // compares.
  virtual bool Listen(const Listener& /*listener*/) { return false; }

  // May leave out `ips`, and what follows a container's `phase`.
  virtual absl::StatusOr<std::vector<PodState>> ListPods(const Context& ctx) = 0;
  // In full. A pod that it does not know has no sandboxes and no containers.
  virtual absl::StatusOr<PodState> GetPod(const Context& ctx, const std::string& uid) = 0;

  // Returns the ID of a sandbox that is ready.
  virtual absl::StatusOr<std::string> RunSandbox(const Context& ctx,
                                                 const SandboxConfig& config) = 0;
  // Kills its containers, and frees its addresses and ports.
  virtual absl::Status StopSandbox(const Context& ctx, const std::string& id) = 0;
  // Of one that has been stopped. Its containers go with it.
  virtual absl::Status RemoveSandbox(const Context& ctx, const std::string& id) = 0;

  // Returns the container's ID.
  virtual absl::StatusOr<std::string> CreateContainer(const Context& ctx,
                                                      const std::string& sandbox_id,
                                                      const SandboxConfig& sandbox,
                                                      const ContainerConfig& config) = 0;
  // Called for as long as the container is kCreated. One that cannot start should become kExited.
  virtual absl::Status StartContainer(const Context& ctx, const std::string& id) = 0;
  // Sends the stop signal and returns, WITHOUT waiting out `grace`. When that is over, or is cut
  // short, the agent calls again with zero, which kills the container and may wait for it to die.
  virtual absl::Status StopContainer(const Context& ctx, const std::string& id,
                                     absl::Duration grace) = 0;
  // Of one that is not running.
  virtual absl::Status RemoveContainer(const Context& ctx, const std::string& id) = 0;

  // These five may overlap with any other call, and all but the first may block for long. Unless it
  // is overridden, each gives Unimplemented. NotFound: there is no such container or sandbox.
  //
  // A probe that outlasts its timeout has failed. An error means that it could not be tried, and
  // does not count against the container.
  virtual absl::StatusOr<ProbeResult> RunProbe(const Context& ctx, const std::string& id,
                                               const Probe& probe);
  // Of a container that runs or has exited: its standard output and error, as they were written.
  virtual absl::Status ReadLog(const Context& ctx, const std::string& id, const LogQuery& query,
                               const LogSink& sink);
  // Runs a program in a running container, and returns its exit code.
  virtual absl::StatusOr<int> Exec(const Context& ctx, const std::string& id,
                                   const std::vector<std::string>& command,
                                   ProcessStreams& streams);
  // Joins the container's own process, until that exits.
  virtual absl::Status Attach(const Context& ctx, const std::string& id, ProcessStreams& streams);
  // Connects `caller` to a TCP port in a sandbox, until the sandbox's side closes. The end of what
  // the caller sends closes that direction alone. Unavailable: nothing listens there.
  virtual absl::Status ForwardPort(const Context& ctx, const std::string& sandbox_id,
                                   std::uint16_t port, http::Duplex& caller);

  // `name` is as a pod spells it. NotFound: it is not on this node.
  virtual absl::StatusOr<Image> FindImage(const Context& ctx, const std::string& name) = 0;
  virtual absl::Status PullImage(const Context& ctx, const std::string& name) = 0;
  virtual absl::StatusOr<std::vector<Image>> ListImages(const Context& ctx) = 0;
  virtual absl::Status RemoveImage(const Context& ctx, const std::string& id) = 0;
  // Of the file system that holds the images.
  virtual absl::StatusOr<FileSystemUsage> ImageFileSystem(const Context& ctx) = 0;
};

}  // namespace keelson::node
