// SPDX-License-Identifier: Apache-2.0
#include "controllers/garbage_collector/owner_graph.h"

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "base/strings.h"
#include "keelson/controller/finalizer.h"

namespace keelson::controllers {

namespace {

std::size_t FingerprintOf(const GroupKind& kind, std::string_view home, std::string_view name,
                          std::string_view uid) {
  return std::hash<std::string>()(Cat(uid, "/", kind.group, "/", kind.kind, "/", home, "/", name));
}

std::size_t FingerprintOf(const GroupKind& kind, const ObjectMeta& object) {
  return FingerprintOf(kind, object.namespace_(), object.name(), object.uid());
}

// A feed that gives no versions skips nothing.
std::uint64_t VersionOrLast(const ObjectMeta& metadata) {
  std::uint64_t version = 0;
  return absl::SimpleAtoi(metadata.resource_version(), &version) ? version : UINT64_MAX;
}

}  // namespace

Pending PendingOf(const ObjectMeta& metadata) {
  if (!metadata.has_deletion_timestamp()) return Pending::kNothing;
  if (HasFinalizer(metadata, kOrphanFinalizer)) return Pending::kOrphaning;
  return HasFinalizer(metadata, kForegroundFinalizer) ? Pending::kForeground : Pending::kNothing;
}

OwnerGraph::Uids OwnerGraph::Put(const GroupKind& kind, const ObjectMeta& metadata) {
  const std::string& uid = metadata.uid();
  const Pending pending = PendingOf(metadata);
  std::vector<Edge> edges;
  for (const meta::v1::OwnerReference& owner : metadata.owner_references()) {
    edges.push_back({owner.uid(), Cat(owner.api_version(), " ", owner.kind(), " ", owner.name()),
                     owner.block_owner_deletion()});
  }
  const bool matters = pending != Pending::kNothing || !edges.empty();
  const std::size_t fingerprint = FingerprintOf(kind, metadata);

  const std::lock_guard lock(mutex_);
  std::uint64_t& reached = reached_[kind];
  reached = std::max(reached, VersionOrLast(metadata));
  lately_[fingerprint % lately_.size()] = fingerprint;
  const auto before = families_.find(uid);
  if (before != families_.end()) before->second.removed.reset();  // Restored from a backup.
  if (!matters && !nodes_.contains(uid)) return {};
  Node& node = nodes_[uid];
  if (node.pending == pending && node.edges == edges) return {};
  Uids affected;
  if (pending != Pending::kNothing || !HasSeenAllOwnersOf(metadata)) affected.push_back(uid);
  Unlink(node, affected);
  const Node old = std::exchange(
      node, {uid, kind, {metadata.namespace_(), metadata.name()}, pending, std::move(edges)});
  for (const Edge& edge : node.edges) {
    Family& family = families_[edge.owner];
    family.dependents.insert(uid);
    if (edge.blocks) family.blockers.insert(uid);
  }
  DropEmptyFamilies(old.edges);

  if (const auto own = families_.find(uid); own != families_.end() && IsWaiting(uid)) {
    BreakCycles(node, affected);
    const std::set<std::string>& dependents = own->second.dependents;
    if (old.pending != pending)
      affected.insert(affected.end(), dependents.begin(), dependents.end());
  }
  if (!matters) nodes_.erase(uid);
  return affected;
}

OwnerGraph::Uids OwnerGraph::Remove(const GroupKind& kind, const ObjectMeta& metadata) {
  Uids affected;
  const std::lock_guard lock(mutex_);
  lately_[FingerprintOf(kind, metadata) % lately_.size()] = 0;
  if (const auto gone = nodes_.extract(metadata.uid())) {
    Unlink(gone.mapped(), affected);
    DropEmptyFamilies(gone.mapped().edges);
  }
  if (const auto own = families_.find(metadata.uid()); own != families_.end()) {
    Family& family = own->second;
    family.removed = kind;
    affected.insert(affected.end(), family.dependents.begin(), family.dependents.end());
  }
  return affected;
}

OwnerGraph::Uids OwnerGraph::Unblock(const std::string& owner, const std::string& dependent) {
  const std::lock_guard lock(mutex_);
  const auto family = families_.find(owner);
  if (family == families_.end() || family->second.blockers.erase(dependent) == 0) return {};
  return {owner};
}

std::optional<OwnerGraph::Node> OwnerGraph::Find(const std::string& uid) const {
  const std::lock_guard lock(mutex_);
  const auto found = nodes_.find(uid);
  return found == nodes_.end() ? std::nullopt : std::optional(found->second);
}

Pending OwnerGraph::PendingFor(const std::string& uid) const {
  const std::lock_guard lock(mutex_);
  const auto found = nodes_.find(uid);
  return found == nodes_.end() ? Pending::kNothing : found->second.pending;
}

std::vector<OwnerGraph::Node> OwnerGraph::DependentsOf(const std::string& uid) const {
  std::vector<Node> dependents;
  const std::lock_guard lock(mutex_);
  if (const auto family = families_.find(uid); family != families_.end()) {
    for (const std::string& dependent : family->second.dependents) {
      dependents.push_back(nodes_.at(dependent));
    }
  }
  return dependents;
}

bool OwnerGraph::HasDependents(const std::string& uid) const {
  const std::lock_guard lock(mutex_);
  return families_.contains(uid);
}

bool OwnerGraph::IsBlocked(const std::string& uid) const {
  const std::lock_guard lock(mutex_);
  const auto family = families_.find(uid);
  return family != families_.end() && !family->second.blockers.empty();
}

bool OwnerGraph::HasReached(const GroupKind& kind, const ObjectMeta& metadata) const {
  const std::lock_guard lock(mutex_);
  const auto reached = reached_.find(kind);
  return reached != reached_.end() && reached->second >= VersionOrLast(metadata);
}

bool OwnerGraph::WasRemoved(const GroupKind& kind, const std::string& uid) const {
  const std::lock_guard lock(mutex_);
  const auto family = families_.find(uid);
  return family != families_.end() && family->second.removed == kind;
}

void OwnerGraph::Unlink(const Node& node, Uids& affected) {
  for (const Edge& edge : node.edges) {
    Family& family = families_.at(edge.owner);
    family.dependents.erase(node.uid);
    family.blockers.erase(node.uid);
    if (family.blockers.empty() && IsWaiting(edge.owner)) affected.push_back(edge.owner);
  }
}

void OwnerGraph::DropEmptyFamilies(const std::vector<Edge>& edges) {
  for (const Edge& edge : edges) {
    const auto family = families_.find(edge.owner);
    if (family != families_.end() && family->second.dependents.empty()) families_.erase(family);
  }
}

// Objects that wait for each other would wait for ever. The last to join such a ring stops blocking
// its owner in it.
void OwnerGraph::BreakCycles(const Node& node, Uids& affected) {
  const auto is_waiting = [this](const std::string& uid) { return IsWaiting(uid); };
  // Without this, each step down a long chain would search all the way up.
  if (std::ranges::none_of(families_.at(node.uid).blockers, is_waiting)) return;
  for (const Edge& edge : node.edges) {
    if (!edge.blocks || !WaitsFor(node.uid, edge.owner)) continue;
    families_.at(edge.owner).blockers.erase(node.uid);
    affected.push_back(edge.owner);
  }
}

// And none of them has a deletion pending.
bool OwnerGraph::HasSeenAllOwnersOf(const ObjectMeta& dependent) const {
  for (const meta::v1::OwnerReference& owner : dependent.owner_references()) {
    const GroupKind kind = GroupVersionKind::From(owner.api_version(), owner.kind()).group_kind();
    const auto is_in = [&](std::string_view home) {
      const std::size_t fingerprint = FingerprintOf(kind, home, owner.name(), owner.uid());
      return lately_[fingerprint % lately_.size()] == fingerprint;
    };
    const auto known = nodes_.find(owner.uid());
    if (known != nodes_.end() && known->second.pending != Pending::kNothing) return false;
    if (!is_in(dependent.namespace_()) && !is_in("")) return false;
  }
  return true;
}

bool OwnerGraph::IsWaiting(const std::string& uid) const {
  const auto found = nodes_.find(uid);
  return found != nodes_.end() && found->second.pending == Pending::kForeground;
}

// Whether `start` waits for its own `owner`, directly or through others.
bool OwnerGraph::WaitsFor(const std::string& start, const std::string& owner) const {
  std::set<std::string> visited;
  for (Uids open = {owner}; !open.empty();) {
    const std::string uid = std::move(open.back());
    open.pop_back();
    if (uid == start) return true;
    if (!IsWaiting(uid) || !visited.insert(uid).second) continue;
    for (const Edge& edge : nodes_.at(uid).edges) {
      if (families_.at(edge.owner).blockers.contains(uid)) open.push_back(edge.owner);
    }
  }
  return false;
}

}  // namespace keelson::controllers
