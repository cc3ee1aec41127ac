// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "controllers/scheduler/node_search.h"
#include "keelson/controller/triggers.h"

namespace keelson::controllers {

struct Placement {
  enum class Verdict {
    kNotWaiting,
    kReserved,
    kUnfit,            // It is fired once that may have changed.
    kDeclined,         // A provisioner has turned down each node that fits.
    kNeedsNamespaces,  // Ask again with their cache.
  };

  Verdict verdict = Verdict::kNotWaiting;
  std::shared_ptr<const core::v1::Node> node;  // For kReserved.
  std::string why;                             // For kUnfit.
};

// Which pods are on which nodes, those about to be bound included, and which pods wait for room.
//
// It follows the caches whether or not its Manager leads. A reservation is checked each time that
// it is asked for, so none that is left from an earlier term is acted on unseen. Thread-safe.
class Placements {
 public:
  explicit Placements(ExternalTrigger retry) : retry_(std::move(retry)) {}

  void NoteNode(const CacheChange<core::v1::Node>& change);
  void NotePod(const CacheChange<core::v1::Pod>& change);
  void NoteNamespace(const CacheChange<core::v1::Namespace>& change);

  // Picks a node, and counts the pod as on it. Asked again, it keeps to that node while it fits.
  Placement Reserve(const core::v1::Pod& pod, const PodVolumes& volumes,
                    const NamespaceCache* namespaces);
  // What has been done about a reservation.
  void NoteOrders(const core::v1::Pod& pod, const VolumeOrders& orders);
  void NoteSent(const core::v1::Pod& pod);
  // Undoes Reserve, unless the pod has been seen bound since.
  void Cancel(const core::v1::Pod& pod);

  // Of those that have not finished.
  std::size_t CountPods();

 private:
  // Null unless it is known, and its binding is yet to be sent.
  Resident* FindOpen(const core::v1::Pod& pod);
  Placement Choose(Resident& resident, const std::string& held, NodeSearch& search,
                   const std::optional<std::set<std::string>>& named);
  // Null unless it has a Node.
  const SchedulingHost* FindHost(const std::string& name) const;
  std::string Unavailable(const std::string& reasons) const;

  void Put(Resident& resident, const std::string& node, NodeUsage usage);
  void Lift(Resident& resident);
  template <typename Edit>
  void EditHost(const std::string& name, const Edit& edit);

  void StopWaiting(const ObjectKey& pod);
  void RetryAll();
  // Those with a rule that such a pod counts for.
  void RetryMindful(const ObjectMeta& pod);

  const ExternalTrigger retry_;
  std::mutex mutex_;
  SchedulingHosts hosts_;
  std::set<std::pair<int, std::string>> by_load_;  // The hosts that have a Node.
  Residents residents_;
  std::set<ObjectKey> unfit_;
  std::map<ObjectKey, std::vector<PodTerm>> mindful_;  // Those of them that have rules.
  std::map<ObjectKey, std::string> ordering_;  // The node of each pod that awaits its volumes.
};

}  // namespace keelson::controllers
