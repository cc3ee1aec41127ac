// SPDX-License-Identifier: Apache-2.0
#include "keelson/node/agent.h"

#include <algorithm>
#include <map>
#include <utility>

#include "keelson/base/thread.h"
#include "keelson/controller/informer.h"
#include "node/api/api_ports.h"
#include "node/backoff.h"
#include "node/node_worker.h"

namespace keelson::node {
namespace {

// A heartbeat that waits for the server leaves one for hearing of exits.
constexpr int kChoreWorkers = 2;
// Short enough for a Lease to be renewed in time once the server is back.
constexpr Backoff kChoreBackoff{absl::Milliseconds(200), absl::Seconds(7)};

class Agent {
 public:
  Agent(const Client& client, AgentOptions options)
      : services_(Api<core::v1::Service>(client), {.transform = DropManagedFields}),
        cluster_{client, EventRecorder(client, "kubelet"), services_.cache()},
        queues_{MakeQueue("pods", options.workers, kQuickBackoff),
                MakeQueue("images", options.pull_workers, kQuickBackoff),
                MakeQueue("nodes", kChoreWorkers, kChoreBackoff)},
        pods_(Api<Pod>(client),
              {.fields = options.nodes.size() == 1 ? "spec.nodeName=" + options.nodes[0].name
                                                   : "spec.nodeName!=",
               .transform = [this](Object& object) { Trim(object); }}) {
    for (NodeOptions& node : options.nodes) {
      const std::string name = node.name;
      nodes_.try_emplace(name, cluster_, std::move(node), queues_);
    }
  }

  absl::Status Run(const Context& outer) {
    const Context ctx = outer.WithStop(failed_.get_token());
    const Subscription subscription =
        pods_.cache().Subscribe([this](const CacheChange<Pod>& change) { Dispatch(change); });
    absl::Status services;
    absl::Status pods;
    {
      const Thread threads[] = {
          Thread([&](const Context&) { services = EndAll(services_.Run(ctx)); }),
          Thread([&](const Context&) { pods = EndAll(pods_.Run(ctx)); }),
          Thread([&](const Context&) { Work(ctx, queues_.chores, &NodeWorker::DoChore); }),
          Thread([&](const Context&) { Work(ctx, queues_.images, &NodeWorker::DoImageJob); })};
      // Until then every container would look like an orphan, or would start without its variables.
      if (pods_.cache().WaitForSync(ctx).ok() && services_.cache().WaitForSync(ctx).ok()) {
        Work(ctx, queues_.pods, &NodeWorker::SyncPod);
      }
    }
    return pods.ok() ? services : pods;
  }

 private:
  using Job = absl::StatusOr<Next> (NodeWorker::*)(const Context&, const std::string&);

  WorkQueue MakeQueue(std::string name, int workers, Backoff backoff) const {
    const ClientOptions& client = cluster_.client.options();
    return WorkQueue(
        {std::move(name), workers, backoff, client.clock, client.logger, client.metrics});
  }

  absl::Status EndAll(absl::Status status) {
    failed_.request_stop();
    return status;
  }

  // Of another agent's pod, only the identity is kept.
  void Trim(Object& object) const {
    Pod& pod = object.As<Pod>();
    if (!nodes_.contains(pod.spec().node_name())) return KeepOnlyMetadata(object);
    DropManagedFields(object);
  }

  // A pod's node changes only when a snapshot is restored.
  void Dispatch(const CacheChange<Pod>& change) {
    const auto node_of = [this](const std::shared_ptr<const Pod>& pod) {
      return pod == nullptr ? nodes_.end() : nodes_.find(pod->spec().node_name());
    };
    const std::string& uid = change.object().metadata().uid();
    const auto from = node_of(change.before);
    const auto to = node_of(change.after);
    if (from != nodes_.end() && from != to) from->second.Update(uid, nullptr);
    if (to != nodes_.end()) to->second.Update(uid, change.after);
  }

  void Work(const Context& ctx, const WorkQueue& queue, Job job) {
    queue.Run(ctx,
              [this, job](const Context& turn, const std::string& key) -> absl::StatusOr<Next> {
                const std::size_t slash = key.find('/');
                const std::string subject = key.substr(slash + 1);
                // It would look like an orphan, or be run by a spec that it no longer has.
                if (job == &NodeWorker::SyncPod && IsUnreadable(subject))
                  return Next::After(kQuickBackoff.max);
                return (nodes_.at(key.substr(0, slash)).*job)(turn, subject);
              });
  }

  bool IsUnreadable(const std::string& uid) const {
    return std::ranges::count(pods_.cache().Unreadable(), uid, &UnreadableObject::uid) > 0;
  }

  const Informer<core::v1::Service> services_;
  const Cluster cluster_;
  const NodeWorker::Queues queues_;
  const Informer<Pod> pods_;
  std::map<std::string, NodeWorker> nodes_;
  std::stop_source failed_;
};

}  // namespace

absl::Status RunAgent(const Context& ctx, const Client& client, AgentOptions options) {
  KEELSON_RETURN_IF_ERROR(ValidateAgentOptions(options));
  ApiPorts ports;
  KEELSON_RETURN_IF_ERROR(ports.Open(client, options.nodes));
  return Agent(client, std::move(options)).Run(ctx);
}

}  // namespace keelson::node
