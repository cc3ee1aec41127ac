// SPDX-License-Identifier: Apache-2.0
#include "controllers/scheduler/placements.h"

#include <algorithm>

#include "base/strings.h"
#include "keelson/api/core/pod.h"
#include "keelson/runtime/diff.h"

namespace keelson::controllers {
namespace {

using ResidentStage = Resident::Stage;
using PlacementVerdict = Placement::Verdict;

bool NodeOfferChanged(const core::v1::Node& before, const core::v1::Node& after) {
  const QuantityMap& had = before.status().allocatable();
  for (const auto& [name, amount] : after.status().allocatable()) {
    if (AmountIn(had, name) != AmountOf(amount)) return true;
  }
  return had.size() != after.status().allocatable().size() || LabelsChanged(before, after) ||
         !Equal(before.spec(), after.spec());
}

// Requests can change in place.
bool CountsDifferently(const core::v1::Pod& before, const core::v1::Pod& after) {
  return before.metadata().generation() != after.metadata().generation() ||
         before.metadata().has_deletion_timestamp() != after.metadata().has_deletion_timestamp() ||
         LabelsChanged(before, after);
}

}  // namespace

template <typename Edit>
void Placements::EditHost(const std::string& name, const Edit& edit) {
  SchedulingHost& host = hosts_[name];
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
  const std::string& name = change.object().metadata().name();
  EditHost(name, [&](SchedulingHost& host) { host.node = change.after; });
  if (unfit_.empty() && ordering_.empty()) return;
  if (change.before && change.after && !NodeOfferChanged(*change.before, *change.after)) return;
  RetryAll();
  for (const auto& [pod, node] : ordering_) {
    if (node == name) retry_.Fire(pod);
  }
}

void Placements::NotePod(const CacheChange<core::v1::Pod>& change) {
  const core::v1::Pod& pod = change.object();
  const bool is_over = change.after == nullptr || api::HasFinished(pod.status());
  const std::lock_guard lock(mutex_);
  Resident& resident = residents_[pod.metadata().uid()];
  const std::string held = resident.node;
  std::string node = is_over ? "" : pod.spec().node_name();
  if (!node.empty()) {
    if (resident.stage != ResidentStage::kBound) StopWaiting(KeyOf(pod.metadata()));
    resident.stage = ResidentStage::kBound;
  } else if (is_over || pod.metadata().has_deletion_timestamp() ||
             resident.stage == ResidentStage::kBound) {
    StopWaiting(KeyOf(pod.metadata()));
    resident.stage = ResidentStage::kOpen;
  } else {
    node = held;
  }
  if (node == held && (node.empty() || !CountsDifferently(*resident.pod, pod))) {
    resident.pod = change.after;
  } else {
    Lift(resident);
    resident.pod = change.after;
    if (!node.empty()) Put(resident, node, UsageOf(pod.spec()));
    held.empty() ? RetryMindful(pod.metadata()) : RetryAll();
  }
  if (is_over) residents_.Erase(pod.metadata().uid());
}

void Placements::NoteNamespace(const CacheChange<core::v1::Namespace>& change) {
  if (change.after == nullptr) return;
  if (change.before != nullptr && !LabelsChanged(*change.before, *change.after)) return;
  const std::lock_guard lock(mutex_);
  RetryAll();
}

Placement Placements::Reserve(const core::v1::Pod& pod, const PodVolumes& volumes,
                              const NamespaceCache* namespaces) {
  const PodRules rules(pod);
  const std::optional<std::set<std::string>> named = NodesNamedBy(pod.spec());
  const std::string obstacle =
      named && named->empty() ? "pod affinity terms conflict" : volumes.obstacle();
  const std::lock_guard lock(mutex_);
  Resident* resident = FindOpen(pod);
  if (resident == nullptr) return {};
  if (namespaces == nullptr && (residents_.ReadNamespaces() || AnyReadsNamespaces(rules.affinity) ||
                                AnyReadsNamespaces(rules.anti_affinity))) {
    return {PlacementVerdict::kNeedsNamespaces};
  }
  const ObjectKey key = KeyOf(pod.metadata());
  const std::string held = resident->node;
  StopWaiting(key);
  Lift(*resident);
  if (volumes.WasDeclined(resident->asked)) {
    resident->declined.push_back(held);
    resident->asked.clear();
  }
  Placement placement{PlacementVerdict::kUnfit};
  if (obstacle.empty()) {
    NodeSearch search(pod, rules, volumes, residents_, hosts_, namespaces);
    placement = Choose(*resident, held, search, named);
  } else {
    placement.why = Unavailable(obstacle);
  }
  if (resident->node != held) {
    resident->stage = ResidentStage::kOpen;
    held.empty() ? RetryMindful(pod.metadata()) : RetryAll();
  }
  if (placement.verdict == PlacementVerdict::kUnfit) {
    unfit_.insert(key);
    if (std::vector<PodTerm> terms = rules.AllTerms(); !terms.empty()) {
      mindful_[key] = std::move(terms);
    }
  } else if (placement.verdict == PlacementVerdict::kReserved && !volumes.AreAllBound()) {
    ordering_[key] = resident->node;
  }
  return placement;
}

void Placements::NoteOrders(const core::v1::Pod& pod, const VolumeOrders& orders) {
  const std::lock_guard lock(mutex_);
  Resident* resident = FindOpen(pod);
  if (resident == nullptr) return;
  resident->stage = ResidentStage::kAwaitsVolumes;
  for (const Pvc& claim : orders.to_provision) resident->asked.push_back(claim.metadata().uid());
}

void Placements::NoteSent(const core::v1::Pod& pod) {
  const std::lock_guard lock(mutex_);
  if (Resident* resident = FindOpen(pod)) resident->stage = ResidentStage::kSent;
}

void Placements::Cancel(const core::v1::Pod& pod) {
  const std::lock_guard lock(mutex_);
  Resident* resident = FindOpen(pod);
  if (resident == nullptr) return;
  resident->stage = ResidentStage::kOpen;
  StopWaiting(KeyOf(pod.metadata()));
  Lift(*resident);
  RetryAll();
}

std::size_t Placements::CountPods() {
  const std::lock_guard lock(mutex_);
  return residents_.size();
}

Resident* Placements::FindOpen(const core::v1::Pod& pod) {
  Resident* resident = residents_.Find(pod.metadata().uid());
  return resident != nullptr && resident->stage < ResidentStage::kSent ? resident : nullptr;
}

Placement Placements::Choose(Resident& resident, const std::string& held, NodeSearch& search,
                             const std::optional<std::set<std::string>>& named) {
  const auto is_declined = [&](const std::string& name) {
    return std::count(resident.declined.begin(), resident.declined.end(), name) > 0;
  };
  const auto take = [&](const SchedulingHost& host) {
    Put(resident, host.node->metadata().name(), search.TakeUsage());
    return Placement{PlacementVerdict::kReserved, host.node};
  };
  if (const SchedulingHost* host = FindHost(held); host != nullptr && !is_declined(held)) {
    if (search.CanStay(*host, resident.stage == ResidentStage::kAwaitsVolumes)) return take(*host);
  }
  std::set<std::pair<int, std::string>> few;
  for (const std::string& name : named.value_or(std::set<std::string>())) {
    if (const SchedulingHost* host = FindHost(name)) few.emplace(host->pods, name);
  }
  bool one_fits = false;
  for (const auto& [load, name] : named ? few : by_load_) {
    const SchedulingHost& host = hosts_.at(name);
    if (!search.Try(host)) continue;
    if (!is_declined(name)) return take(host);
    one_fits = true;
  }
  resident.declined.clear();
  if (one_fits) return {PlacementVerdict::kDeclined};
  return {.verdict = PlacementVerdict::kUnfit,
          .why = Unavailable(search.Reasons(static_cast<int>(by_load_.size())))};
}

const SchedulingHost* Placements::FindHost(const std::string& name) const {
  const auto found = hosts_.find(name);
  return found == hosts_.end() || found->second.node == nullptr ? nullptr : &found->second;
}

std::string Placements::Unavailable(const std::string& reasons) const {
  if (by_load_.empty()) return "no nodes available to schedule pods";
  return Cat("0/", by_load_.size(), " nodes are available: ", reasons, ".");
}

void Placements::Put(Resident& resident, const std::string& node, NodeUsage usage) {
  resident.node = node;
  resident.usage = std::move(usage);
  EditHost(resident.node, [&](SchedulingHost& host) {
    host.used.Add(resident.usage);
    ++host.pods;
    resident.host = &host;
  });
  residents_.Enter(resident);
}

void Placements::Lift(Resident& resident) {
  if (resident.host == nullptr) return;
  residents_.Leave(resident);
  EditHost(resident.node, [&](SchedulingHost& host) {
    host.used.Remove(resident.usage);
    --host.pods;
  });
  resident.node.clear();
  resident.host = nullptr;
  resident.usage = {};
}

void Placements::StopWaiting(const ObjectKey& pod) {
  unfit_.erase(pod);
  mindful_.erase(pod);
  ordering_.erase(pod);
}

void Placements::RetryAll() {
  for (const ObjectKey& pod : unfit_) retry_.Fire(pod);
  unfit_.clear();
  mindful_.clear();
}

void Placements::RetryMindful(const ObjectMeta& pod) {
  for (auto at = mindful_.begin(); at != mindful_.end();) {
    bool minds = false;
    for (const PodTerm& term : at->second) minds = minds || term.Matches(pod, nullptr);
    if (minds) {
      retry_.Fire(at->first);
      unfit_.erase(at->first);
    }
    at = minds ? mindful_.erase(at) : std::next(at);
  }
}

}  // namespace keelson::controllers
