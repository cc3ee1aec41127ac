// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "controllers/scheduler/fit.h"
#include "controllers/scheduler/terms.h"

namespace keelson::controllers {

struct SchedulingHost {
  std::shared_ptr<const core::v1::Node> node;  // Null while only pods name it.
  NodeUsage used;
  int pods = 0;
};
using SchedulingHosts = std::map<std::string, SchedulingHost>;

// A pod that has not finished.
struct Resident {
  enum class Stage {
    kOpen,           // A node that it has is only reserved.
    kAwaitsVolumes,  // Volumes have been reserved, or asked for, on that node.
    kSent,           // The server has taken its binding.
    kBound,          // The cache shows that.
  };

  std::shared_ptr<const core::v1::Pod> pod;
  Stage stage = Stage::kOpen;
  // These four are empty while it has no node.
  std::string node;
  const SchedulingHost* host = nullptr;
  NodeUsage usage;
  std::vector<PodTerm> anti_affinity;
  // The uids of the claims that it has selected its node for.
  std::vector<std::string> asked;
  // The nodes for which a provisioner has turned that down.
  std::vector<std::string> declined;
};

// The pods by uid, and those that have a node by what other pods' rules ask about. A label is
// indexed only once a rule has asked for it. Not thread-safe; results are in no order.
class Residents {
 public:
  using Found = std::vector<const Resident*>;

  std::size_t size() const { return all_.size(); }
  Resident& operator[](const std::string& uid) { return all_[uid]; }
  Resident* Find(const std::string& uid);
  void Erase(const std::string& uid) { all_.erase(uid); }

  // When it gets a node, and before it loses that. Its labels must not change in between.
  void Enter(Resident& resident);
  void Leave(Resident& resident);

  Found Matching(const PodTerm& term, const NamespaceCache* namespaces);
  // At least those whose anti-affinity matches the pod.
  Found WaryOf(const ObjectMeta& pod) const;
  bool ReadNamespaces() const { return namespace_readers_ > 0; }
  bool UseClaim(const std::string& namespace_name, const std::string& claim) const;

 private:
  // "KEY=VALUE" or a claim's name, and a namespace.
  using Slot = std::pair<std::string, std::string>;
  using Shelves = std::map<Slot, std::set<const Resident*>>;

  static void Shelve(Shelves& shelves, const Slot& slot, const Resident& resident, bool present);
  void ShelveLabel(const std::string& key, const Resident& resident, bool present);
  void ShelveEverywhere(const Resident& resident, bool present);
  std::vector<const std::set<const Resident*>*> ShelvesFor(const LabelSelector::Requirement& rule,
                                                           const PodTerm& term);

  std::unordered_map<std::string, Resident> all_;
  std::set<std::string> indexed_keys_;
  Shelves by_label_;
  // By a label and a namespace that their anti-affinity requires. Either is empty where it does
  // not.
  Shelves by_aversion_;
  Shelves by_claim_;
  int namespace_readers_ = 0;
};

}  // namespace keelson::controllers
