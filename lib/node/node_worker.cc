// SPDX-License-Identifier: Apache-2.0
#include "node/node_worker.h"

#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "node/volumes/volume.h"

namespace keelson::node {
namespace {

constexpr char kBeatJob[] = "heartbeat";
constexpr char kRelistJob[] = "relist";
constexpr char kCollectJob[] = "";  // No image has this name.

constexpr absl::Duration kRelistPeriod = absl::Seconds(1);
// Real time. A runtime that hangs must give the worker back.
constexpr absl::Duration kJobTimeout = absl::Minutes(2);

// Keeps nothing of the NodeWorker, which a runtime's listener outlives.
auto AdderTo(const WorkQueue& queue, const std::string& prefix) {
  return [queue, prefix](const std::string& subject) { queue.Add(prefix + subject); };
}

}  // namespace

NodeWorker::NodeWorker(const Cluster& cluster, NodeOptions options, Queues queues)
    : queues_(std::move(queues)),
      prefix_(options.name + "/"),
      wake_pod_(AdderTo(queues_.pods, prefix_)),
      machine_(cluster, std::move(options),
               {.pod = wake_pod_,
                .pull = AdderTo(queues_.images, prefix_),
                .collector = [this] { queues_.images.Add(prefix_ + kCollectJob); }}),
      heartbeat_(machine_),
      polls_(!machine_.runtime().Listen(wake_pod_)) {
  queues_.chores.Add(prefix_ + kBeatJob);
  queues_.chores.Add(prefix_ + kRelistJob);
  queues_.images.Add(prefix_ + kCollectJob);
}

void NodeWorker::Update(const std::string& uid, std::shared_ptr<const Pod> pod) {
  if (pod != nullptr) {
    machine_.host_ports().Note(*pod);
  } else {
    machine_.host_ports().Forget(uid);
  }
  {
    const std::lock_guard lock(mutex_);
    residents_.try_emplace(uid, machine_, wake_pod_).first->second.pod = std::move(pod);
  }
  queues_.pods.Add(prefix_ + uid);
}

absl::StatusOr<Next> NodeWorker::SyncPod(const Context& ctx, const std::string& uid) {
  std::unique_lock lock(mutex_);
  Resident& resident = residents_.try_emplace(uid, machine_, wake_pod_).first->second;
  const std::shared_ptr<const Pod> pod = resident.pod;
  lock.unlock();
  if (pod != nullptr) return resident.worker.Sync(ctx.WithTimeout(kJobTimeout), *pod);
  KEELSON_RETURN_IF_ERROR(resident.worker.Remove(ctx.WithTimeout(kJobTimeout), uid));
  lock.lock();
  if (resident.pod == nullptr) residents_.erase(uid);
  return Next::OnChange();
}

absl::StatusOr<Next> NodeWorker::DoImageJob(const Context& ctx, const std::string& subject) {
  if (subject == kCollectJob) return Collect(ctx.WithTimeout(kJobTimeout));
  machine_.images().RunPull(ctx, subject);
  return Next::OnChange();
}

absl::StatusOr<Next> NodeWorker::DoChore(const Context& ctx, const std::string& subject) {
  if (subject == kRelistJob) return Relist(ctx.WithTimeout(kJobTimeout));
  KEELSON_RETURN_IF_ERROR(heartbeat_.Beat(ctx.WithTimeout(kJobTimeout)));
  return Next::After(Heartbeat::kPeriod);
}

// Wakes each pod that the node holds something of, and from then on those that change.
absl::StatusOr<Next> NodeWorker::Relist(const Context& ctx) {
  KEELSON_ASSIGN_OR_RETURN(const std::vector<PodState> pods, machine_.runtime().ListPods(ctx));
  std::map<std::string, std::string> before = std::exchange(fingerprints_, {});
  for (const PodState& state : pods) {
    std::string fingerprint = Fingerprint(state);
    const auto known = before.extract(state.pod.uid);
    if (known.empty() || known.mapped() != fingerprint) queues_.pods.Add(prefix_ + state.pod.uid);
    if (polls_) fingerprints_[state.pod.uid] = std::move(fingerprint);
  }
  for (const auto& [uid, vanished] : before) queues_.pods.Add(prefix_ + uid);
  if (!swept_volumes_) {
    KEELSON_ASSIGN_OR_RETURN(const auto uids, ListPodsWithVolumes(ctx, machine_.options().volumes));
    for (const std::string& uid : uids) queues_.pods.Add(prefix_ + uid);
    swept_volumes_ = true;
  }
  return polls_ ? Next::After(kRelistPeriod) : Next::OnChange();
}

absl::StatusOr<Next> NodeWorker::Collect(const Context& ctx) {
  KEELSON_ASSIGN_OR_RETURN(const RuntimeInfo info, machine_.Info(ctx));
  const Cluster& cluster = machine_.cluster();
  const absl::StatusOr<bool> ran = machine_.images().Collect(ctx, info, cluster.Now());
  if (ran.ok() && !*ran) return Next::OnChange();
  if (!ran.ok() && !ctx.done()) {
    const bool short_of_space = absl::IsResourceExhausted(ran.status());
    cluster.events.Warning(ctx, heartbeat_.Reference(),
                           short_of_space ? "FreeDiskSpaceFailed" : "ImageGCFailed",
                           ToStd(ran.status().message()));
  }
  return Next::After(machine_.options().images.period);
}

}  // namespace keelson::node
