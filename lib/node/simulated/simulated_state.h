// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <utility>

#include "keelson/node/simulated.h"
#include "node/simulated/simulated_log.h"

namespace keelson::node {

using SharedScript = std::shared_ptr<const ImageScript>;

// What a pod's annotations say of one of its containers.
struct AnnotatedScript {
  bool operator==(const AnnotatedScript&) const = default;

  std::optional<absl::Duration> run_time;
  std::optional<std::int32_t> exit_code;
  std::optional<absl::Duration> ready_after;
  std::string log;
  std::optional<std::string> exec_output;
  std::optional<std::int32_t> exec_exit_code;
  std::map<std::uint16_t, std::string> ports;
  // An init container of a pod that has a controller, where no test is at hand to end it.
  bool must_end = false;
};
using AnnotatedScripts = std::map<std::string, AnnotatedScript>;  // By container.

struct SimulatedContainer {
  ContainerState::Phase PhaseAt(absl::Time now) const {
    if (now >= ends) return ContainerState::Phase::kExited;
    return now >= starts ? ContainerState::Phase::kRunning : ContainerState::Phase::kCreated;
  }
  // Unless it ends by then anyway.
  void EndAt(absl::Time time, std::int32_t code) {
    if (time >= ends) return;
    ends = time;
    exit_code = code;
    if (starts > ends) starts = absl::InfiniteFuture();
  }
  // Sets the end of one that has been launched by its run time, but not before `now`.
  void PlanEnd(const AnnotatedScript& annotated, absl::Time now);

  std::string sandbox_id;
  ContainerConfig config;
  SharedScript script;  // As of its creation.
  bool launched = false;
  bool signalled = false;
  absl::Time starts = absl::InfiniteFuture();
  absl::Time ends = absl::InfiniteFuture();
  std::int32_t exit_code = 0;
  SimulatedLog log;
  std::array<std::optional<bool>, 3> set_probes;  // By Probe::Purpose.
};

struct SimulatedSandbox {
  SandboxConfig config;
  bool ready = true;
  std::uint64_t address = 0;  // Its place in the pod network; 0 is none.
};

// Both by ID, which is the pod's UID, an underscore and more. It has a sandbox at all times.
struct SimulatedPod {
  const PodIdentity& identity() const { return sandboxes.begin()->second.config.pod; }
  ObjectKey key() const { return {identity().namespace_, identity().name}; }
  AnnotatedScript AnnotatedFor(const std::string& container) const;

  std::map<std::string, SimulatedSandbox> sandboxes;
  std::map<std::string, SimulatedContainer> containers;
  AnnotatedScripts annotated;
};

struct SimulatedRuntime::State {
  // Unavailable: it is down.
  absl::StatusOr<std::unique_lock<std::mutex>> Enter();

  // These take `mutex` themselves. An empty `container` stands for all.
  void Script(const std::string& image, SharedScript script);
  void ScriptPod(const ObjectKey& pod, const std::string& container, SharedScript script);
  // Does nothing for a pod that has no sandbox.
  void Annotate(const std::string& uid, const AnnotatedScripts& annotated);
  // Calls `work` with a context that also ends when the container does.
  absl::Status WhileRunning(const Context& ctx, const std::string& id,
                            const std::function<absl::Status(const Context&)>& work);

  // These need `mutex` held. Null means that there is none.
  SimulatedPod* OwnerOf(const std::string& id);
  SimulatedPod* Named(const ObjectKey& key);
  SimulatedContainer* FindContainer(const std::string& id);
  // NotFound, FailedPrecondition: there is none, or it does not run.
  absl::StatusOr<SimulatedContainer*> FindRunning(const std::string& id);
  SharedScript ScriptOf(const std::string& image) const;
  SharedScript ScriptOf(const SimulatedPod& pod, const ContainerConfig& container) const;
  ProbeForecasts Forecast(const SimulatedPod& pod, const SimulatedContainer& container,
                          absl::Time now) const;
  PodState Describe(const SimulatedPod& pod) const;
  absl::StatusOr<std::uint64_t> TakeAddress();
  void Kill(SimulatedPod& pod, const std::string& sandbox_id);
  // Wakes those in AwaitNews: a log has grown, or a container's end has moved.
  void Stir();
  // Releases `lock` while it waits for that, or for `until` on the clock.
  absl::Status AwaitNews(const Context& ctx, std::unique_lock<std::mutex>& lock, absl::Time until);

  // Releases `lock` first.
  void Notify(std::unique_lock<std::mutex>& lock, const SimulatedPod& pod);

  const SimulatedRuntimeOptions options;
  std::mutex mutex;
  Listener listener;
  bool down = false;
  std::stop_source news{std::nostopstate};  // Has a state only while somebody waits.
  const SharedScript unscripted = std::make_shared<ImageScript>();
  std::map<std::string, SharedScript> scripts;  // By image.
  std::map<std::pair<ObjectKey, std::string>, SharedScript> pod_scripts;
  std::map<std::string, Image> images;       // By ID.
  std::map<std::string, SimulatedPod> pods;  // By UID.
  std::set<std::uint64_t> addresses;
  std::uint64_t next_address = 0;
};

}  // namespace keelson::node
