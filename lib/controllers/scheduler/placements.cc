// SPDX-License-Identifier: Apache-2.0
#include "controllers/scheduler/placements.h"

#include "base/strings.h"
#include "keelson/api/core/pod.h"

namespace keelson::controllers {

template <typename Edit>
void Placements::EditHost(const std::string& name, const Edit& edit) {
  Host& host = hosts_[name];
  by_load_.erase({host.pods, name});
  edit(host);
  if (host.node != nullptr) {
    by_load_.emplace(host.pods, name);
  } else if (host.pods == 0) {
    hosts_.erase(name);
  }
}

void Placements::NoteNode(const CacheChange<core::v1::Node>& change) {
  const std::lock_guard lock(mutex_);
  EditHost(change.object().metadata().name(), [&](Host& host) { host.node = change.after; });
  RetryAll();
}

void Placements::NotePod(const CacheChange<core::v1::Pod>& change) {
  const core::v1::Pod& pod = change.object();
  const std::string& node = pod.spec().node_name();
  const std::lock_guard lock(mutex_);
  Placed& placed = pods_[pod.metadata().uid()];
  if (change.after == nullptr || api::HasFinished(pod.status())) {
    unfit_.erase(KeyOf(pod.metadata()));
    if (!placed.node.empty()) RetryAll();
    Move(placed, "", {});
    pods_.erase(pod.metadata().uid());
  } else if (!node.empty()) {
    // Requests can change in place.
    if (placed.bound && change.before->metadata().generation() == pod.metadata().generation()) {
      return;
    }
    unfit_.erase(KeyOf(pod.metadata()));
    if (placed.bound || (!placed.node.empty() && placed.node != node)) RetryAll();
    Move(placed, node, UsageOf(pod.spec()));
    placed.bound = true;
  }
}

absl::StatusOr<std::string> Placements::Reserve(const core::v1::Pod& pod) {
  NodeUsage wanted = UsageOf(pod.spec());
  const std::lock_guard lock(mutex_);
  const auto found = pods_.find(pod.metadata().uid());
  if (found == pods_.end() || found->second.bound) return "";
  Placed& placed = found->second;
  if (!placed.node.empty()) return placed.node;

  std::map<std::string, int> reasons;
  for (const auto& [load, name] : by_load_) {
    const Host& host = hosts_.at(name);
    const std::string reason = Misfit(pod.spec(), wanted, *host.node, host.used);
    if (reason.empty()) {
      Move(placed, host.node->metadata().name(), std::move(wanted));
      return placed.node;
    }
    ++reasons[reason];
  }
  unfit_.insert(KeyOf(pod.metadata()));
  std::string message = Cat("0/", by_load_.size(), " nodes are available");
  std::string_view separator = ": ";
  for (const auto& [reason, count] : reasons) {
    message += Cat(std::exchange(separator, ", "), count, " ", reason);
  }
  return absl::ResourceExhaustedError(message + ".");
}

void Placements::Cancel(const core::v1::Pod& pod) {
  const std::lock_guard lock(mutex_);
  const auto found = pods_.find(pod.metadata().uid());
  if (found == pods_.end() || found->second.bound) return;
  Move(found->second, "", {});
  RetryAll();
}

std::vector<ObjectKey> Placements::TakeRetries() {
  const std::lock_guard lock(mutex_);
  return std::exchange(retries_, {});
}

void Placements::Move(Placed& pod, const std::string& node, NodeUsage usage) {
  if (!pod.node.empty()) {
    EditHost(pod.node, [&](Host& host) {
      host.used.Remove(pod.usage);
      --host.pods;
    });
  }
  pod.node = node;
  pod.usage = std::move(usage);
  if (node.empty()) return;
  EditHost(node, [&](Host& host) {
    host.used.Add(pod.usage);
    ++host.pods;
  });
}

void Placements::RetryAll() {
  retries_.insert(retries_.end(), unfit_.begin(), unfit_.end());
  unfit_.clear();
}

}  // namespace keelson::controllers
