// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "keelson/runtime/object.h"

namespace keelson::controllers {

inline constexpr std::string_view kOrphanFinalizer = "orphan";
inline constexpr std::string_view kForegroundFinalizer = "foregroundDeletion";

// What a deletion that has begun asks of the garbage collector.
enum class Pending { kNothing, kOrphaning, kForeground };
Pending PendingOf(const ObjectMeta& metadata);

// Who owns whom, by uid, as far as the feed has told. It keeps only the objects that have owners or
// something pending. Thread-safe.
class OwnerGraph {
 public:
  struct Edge {
    std::string owner;
    std::string target;  // The rest of the reference, only to notice a change.
    bool blocks = false;

    bool operator==(const Edge&) const = default;
  };
  struct Node {
    std::string uid;
    GroupKind kind;
    ObjectKey key;
    Pending pending = Pending::kNothing;
    std::vector<Edge> edges;
  };
  using Uids = std::vector<std::string>;

  // Each returns the objects that now need a look.
  Uids Put(const GroupKind& kind, const ObjectMeta& metadata);
  Uids Remove(const GroupKind& kind, const ObjectMeta& metadata);
  // Lets the owner go without waiting for this dependent.
  Uids Unblock(const std::string& owner, const std::string& dependent);

  std::optional<Node> Find(const std::string& uid) const;
  Pending PendingFor(const std::string& uid) const;
  std::vector<Node> DependentsOf(const std::string& uid) const;
  bool HasDependents(const std::string& uid) const;
  // Whether a foreground deletion of it must still wait.
  bool IsBlocked(const std::string& uid) const;
  // Whether this owner was seen to go while it had dependents.
  bool WasRemoved(const GroupKind& kind, const std::string& uid) const;
  // Whether the feed has come as far as this state of an object. If not, it may skip all of its
  // life, as an informer does when its watch expires.
  bool HasReached(const GroupKind& kind, const ObjectMeta& metadata) const;

 private:
  struct Family {
    std::set<std::string> dependents;
    std::set<std::string> blockers;  // Among the dependents.
    std::optional<GroupKind> removed;
  };

  void Unlink(const Node& node, Uids& affected);
  void DropEmptyFamilies(const std::vector<Edge>& edges);
  void BreakCycles(const Node& node, Uids& affected);
  bool HasSeenAllOwnersOf(const ObjectMeta& dependent) const;
  bool IsWaiting(const std::string& uid) const;
  bool WaitsFor(const std::string& start, const std::string& owner) const;

  mutable std::mutex mutex_;
  // Fingerprints of some objects that have lately changed and not gone. A new dependent's owner
  // nearly always has, and then the server need not be asked about it.
  std::array<std::size_t, 1024> lately_{};
  std::map<GroupKind, std::uint64_t> reached_;  // The highest version of each kind.
  std::unordered_map<std::string, Node> nodes_;
  std::unordered_map<std::string, Family> families_;  // By owner, for as long as it has dependents.
};

}  // namespace keelson::controllers
