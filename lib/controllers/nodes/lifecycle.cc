// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <map>
#include <mutex>

#include "base/strings.h"
#include "controllers/nodes/node_plan.h"
#include "controllers/nodes/node_pods.h"
#include "keelson/api/coordination/v1/types.pb.h"
#include "keelson/controller/events.h"
#include "keelson/controllers/nodes.h"
#include "keelson/meta/time.h"
#include "keelson/runtime/diff.h"

namespace keelson {
namespace controllers {
namespace {

using core::v1::Node;

class NodeLifecycle {
 public:
  NodeLifecycle(Manager& manager, NodeLifecycleOptions options)
      : options_(std::move(options)),
        client_(manager.client()),
        nodes_(manager),
        pods_(manager),
        unready_(nodes_.cache().AddIndex([](const Node& node) {
          return IsReadyNode(node) ? std::vector<std::string>() : std::vector<std::string>(1);
        })),
        events_(client_, "node-controller") {}

  absl::StatusOr<Next> Reconcile(const Context& ctx, const Node& cached) {
    const absl::Time now = client_.options().clock->Now();
    Turn turn{ctx, now, cached, MemoryOf(cached.metadata())};
    absl::Status status = Listen(turn);
    if (status.ok()) status = Taint(turn);
    if (status.ok()) status = MarkPods(turn);
    if (status.ok()) status = Evict(turn);
    return UnlessOvertaken(status, turn.wake - now);
  }

  absl::Status Forget(const Context& /*ctx*/, const ObjectKey& key) {
    const std::lock_guard lock(mutex_);
    memories_.erase(key.name);
    return absl::OkStatus();
  }

  // Whether they are tainted depends on the other nodes.
  std::vector<ObjectKey> UnreadyNodes(const Node& /*changed*/) const {
    std::vector<ObjectKey> keys;
    for (const auto& node : Unready()) keys.push_back(KeyOf(node->metadata()));
    return keys;
  }

  std::vector<ObjectKey> TaintedNodeOf(const core::v1::Pod& pod) const {
    const auto node = nodes_.Find({"", pod.spec().node_name()});
    if (node == nullptr || !HasNoExecuteTaint(*node)) return {};
    return {KeyOf(node->metadata())};
  }

 private:
  // Times are this controller's own, since a node's clock may be wrong.
  struct Memory {
    std::string uid;
    absl::Time looked = absl::InfinitePast();
    absl::Time heard = absl::InfiniteFuture();
    std::pair<absl::Time, absl::Time> stamps;  // Of its status and its Lease.
    absl::Time tainted = absl::InfiniteFuture();
    bool pods_marked = false;
    bool is_new = true;
  };
  struct Turn {
    const Context& ctx;
    absl::Time now;
    Node node;
    Memory& memory;
    absl::Time wake = absl::InfiniteFuture();
  };

  SharedList<Node> Unready() const { return unready_.Find("").value_or(SharedList<Node>()); }

  // Only the worker that has the node uses it.
  Memory& MemoryOf(const ObjectMeta& node) {
    const std::lock_guard lock(mutex_);
    Memory& memory = memories_[node.name()];
    if (memory.uid != node.uid()) memory = {node.uid()};
    return memory;
  }

  // Reads the Lease now and then, which costs less than to watch every renewal.
  absl::Status Listen(Turn& turn) const {
    const std::string name = turn.node.metadata().name();
    const auto* ready = FindCondition(turn.node.status().conditions(), "Ready");
    Memory& memory = turn.memory;
    // Only a new status brings a lost node back.
    if (options_.local_nodes.contains(name) || (ready != nullptr && ready->status() == "Unknown")) {
      memory.heard = absl::InfiniteFuture();
      return absl::OkStatus();
    }
    const auto lease = Api<coordination::v1::Lease>(client_, "kube-node-lease").Get(turn.ctx, name);
    if (!lease.ok() && !IsNotFound(lease.status())) return lease.status();
    const std::pair stamps(ready ? ToTime(ready->last_heartbeat_time()) : absl::InfinitePast(),
                           lease.ok() ? ToTime(lease->spec().renew_time()) : absl::InfinitePast());
    if (memory.heard == absl::InfiniteFuture()) {
      memory.heard = turn.now;
    } else if (stamps != memory.stamps) {
      memory.heard = std::clamp(std::max(stamps.first, stamps.second),
                                std::min(memory.looked, turn.now), turn.now);
    }
    memory.stamps = stamps;
    memory.looked = turn.now;
    const absl::Time due = memory.heard + (ready != nullptr ? options_.grace : absl::Minutes(1));
    if (turn.now < due) {
      turn.wake = std::min(due, turn.now + options_.grace / 2);
      return absl::OkStatus();
    }
    KEELSON_ASSIGN_OR_RETURN(turn.node, nodes_.UpdateStatus(turn.ctx, AsLost(turn.node, turn.now)));
    return absl::OkStatus();
  }

  absl::Status Taint(Turn& turn) const {
    // A local agent takes off the taint that its node was made with.
    if (std::exchange(turn.memory.is_new, false) && IsReadyNode(turn.node) &&
        turn.node.spec().taints_size() == 1 &&
        turn.node.spec().taints(0).key() == "node.kubernetes.io/not-ready" &&
        options_.local_nodes.contains(turn.node.metadata().name())) {
      return absl::OkStatus();
    }
    const bool may_evict = IsReadyNode(turn.node) || Unready().size() < nodes_.cache().size();
    Node due = WithDueTaints(turn.node, may_evict, turn.now);
    if (Equal(due.spec(), turn.node.spec())) return absl::OkStatus();
    KEELSON_ASSIGN_OR_RETURN(turn.node, nodes_.Update(turn.ctx, std::move(due)));
    return absl::OkStatus();
  }

  // Once for each outage: an agent that still knows better has the last word.
  absl::Status MarkPods(Turn& turn) const {
    const auto* ready = FindCondition(turn.node.status().conditions(), "Ready");
    const bool down = ready != nullptr && ready->status() != "True";
    if (down && !turn.memory.pods_marked) {
      const std::string& name = turn.node.metadata().name();
      events_.Normal(turn.ctx, turn.node, "NodeNotReady",
                     Cat("Node ", name, " status is now: NodeNotReady"));
      for (const auto& pod : pods_.On(name)) {
        if (!IsReadyPod(*pod)) continue;
        KEELSON_RETURN_IF_ERROR(pods_.EditStatus(turn.ctx, *pod, [&](core::v1::PodStatus& status) {
          SetCondition(*status.mutable_conditions(), {"Ready", false}, turn.now);
        }));
        events_.Warning(turn.ctx, *pod, "NodeNotReady", "Node is not ready");
      }
    }
    turn.memory.pods_marked = down;
    return absl::OkStatus();
  }

  absl::Status Evict(Turn& turn) const {
    absl::Time& tainted = turn.memory.tainted;
    tainted = HasNoExecuteTaint(turn.node) ? std::min(tainted, turn.now) : absl::InfiniteFuture();
    absl::Status result;
    if (tainted == absl::InfiniteFuture()) return result;
    for (const auto& pod : pods_.On(turn.node.metadata().name())) {
      if (pod->metadata().has_deletion_timestamp()) continue;
      const auto* bound = FindCondition(pod->status().conditions(), "PodScheduled");
      const absl::Time came =
          ToTime(bound ? bound->last_transition_time() : pod->metadata().creation_timestamp());
      const absl::Time due =
          std::clamp(came, tainted, turn.now) + ToleratedFor(pod->spec(), turn.node);
      if (due <= turn.now) {
        result.Update(EvictPod(turn, *pod));
      } else {
        turn.wake = std::min(turn.wake, due);
      }
    }
    return result;
  }

  absl::Status EvictPod(const Turn& turn, const core::v1::Pod& pod) const {
    events_.Normal(turn.ctx, pod, "TaintManagerEviction",
                   Cat("Marking for deletion Pod ", KeyOf(pod.metadata()).ToString()));
    KEELSON_RETURN_IF_ERROR(pods_.EditStatus(turn.ctx, pod, [&](core::v1::PodStatus& status) {
      SetCondition(*status.mutable_conditions(),
                   {"DisruptionTarget", true, "DeletionByTaintManager",
                    "Taint manager: deleting due to NoExecute taint", pod.metadata().generation()},
                   turn.now);
    }));
    return pods_.Delete(turn.ctx, pod);
  }

  const NodeLifecycleOptions options_;
  const Client client_;
  const Synced<Node> nodes_;
  const NodePods pods_;
  const Index<Node> unready_;
  const EventRecorder events_;
  std::mutex mutex_;
  std::map<std::string, Memory> memories_;
};

bool NodeReadinessChanged(const Node& before, const Node& after) {
  return IsReadyNode(before) != IsReadyNode(after);
}

}  // namespace
}  // namespace controllers

void AddNodeLifecycleController(Manager& manager, const NodeLifecycleOptions& options) {
  using controllers::NodeLifecycle;
  const auto self = std::make_shared<NodeLifecycle>(manager, options);
  manager.Add(Controller<core::v1::Node>("node-lifecycle", options.controller,
                                         std::bind_front(&NodeLifecycle::Reconcile, self))
                  .Watches<core::v1::Node>(std::bind_front(&NodeLifecycle::UnreadyNodes, self),
                                           controllers::NodeReadinessChanged)
                  .Watches<core::v1::Pod>(std::bind_front(&NodeLifecycle::TaintedNodeOf, self),
                                          controllers::PlacementChanged)
                  .OnGone(std::bind_front(&NodeLifecycle::Forget, self)));
}

}  // namespace keelson
