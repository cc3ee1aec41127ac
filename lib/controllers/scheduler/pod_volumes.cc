// SPDX-License-Identifier: Apache-2.0
#include "controllers/scheduler/pod_volumes.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "controllers/common/node_rules.h"

namespace keelson::controllers {
namespace {

// The phase alone will do, for a test that plays the binder.
bool IsFullyBound(const Pvc& claim) {
  return !claim.spec().volume_name().empty() &&
         (IsAnnotated(claim, kBindCompleted) || claim.status().phase() == "Bound");
}

// What is wrong with the claim itself; or empty.
std::string FaultOfClaim(const PodClaim& used, const ObjectMeta& pod) {
  const std::string claim = "persistentvolumeclaim " + Quote(used.name);
  if (used.claim == nullptr) {
    return used.is_ephemeral ? "waiting for ephemeral volume controller to create the " + claim
                             : claim + " not found";
  }
  if (used.claim->status().phase() == "Lost") {
    return Cat(claim, " bound to non-existent persistentvolume ",
               Quote(used.claim->spec().volume_name()));
  }
  if (used.claim->metadata().has_deletion_timestamp()) return claim + " is being deleted";
  return used.is_ephemeral ? CheckMadeFor(*used.claim, pod) : "";
}

// The first of the gravest sort, as Kubernetes finds them.
std::string ObstacleAmong(const std::vector<PodClaim>& claims, const ObjectMeta& pod) {
  for (const PodClaim& used : claims) {
    if (used.claim == nullptr && !used.is_ephemeral) return FaultOfClaim(used, pod);
  }
  for (const PodClaim& used : claims) {
    if (std::string fault = FaultOfClaim(used, pod); !fault.empty()) return fault;
  }
  for (const PodClaim& used : claims) {
    if (!IsFullyBound(*used.claim) && !WaitsForConsumer(used.storage_class.get())) {
      return "pod has unbound immediate PersistentVolumeClaims";
    }
  }
  for (const PodClaim& used : claims) {
    if (IsFullyBound(*used.claim) && used.volume == nullptr) {
      return Cat("persistentvolume ", Quote(used.claim->spec().volume_name()), " not found");
    }
  }
  return "";
}

bool ReachesVolume(const ObjectMeta& node, const Pv& volume) {
  const core::v1::VolumeNodeAffinity& affinity = volume.spec().node_affinity();
  return !affinity.has_required() || SelectsNode(affinity.required(), node);
}

// A volume's own labels can confine it too, to a list like "a__b". They bar no node that has none.
bool IsInZoneOfVolume(const ObjectMeta& node, const Pv& volume) {
  bool has_place = false;
  bool is_inside = true;
  for (const char* level : {"zone", "region"}) {
    const std::string current = Cat("topology.kubernetes.io/", level);
    for (const std::string& key : {current, Cat("failure-domain.beta.kubernetes.io/", level)}) {
      const std::string* place = EntryOf(node.labels(), key);
      has_place = has_place || place != nullptr;
      const std::string* places = EntryOf(volume.metadata().labels(), key);
      if (places == nullptr || places->empty()) continue;
      if (place == nullptr) place = EntryOf(node.labels(), current);
      is_inside = is_inside && place != nullptr &&
                  Cat("__", *places, "__").find(Cat("__", *place, "__")) != std::string::npos;
    }
  }
  return is_inside || !has_place;
}

const Pv* VolumeOnNode(const VolumeOffer& offer, const ObjectMeta& node,
                       const std::vector<const Pv*>& taken) {
  if (offer.reserved != nullptr) {
    return ReachesVolume(node, *offer.reserved) ? offer.reserved.get() : nullptr;
  }
  for (const auto& volume : offer.free) {
    bool is_free = ReachesVolume(node, *volume);
    for (const Pv* other : taken) {
      is_free =
          is_free && (other == nullptr || other->metadata().name() != volume->metadata().name());
    }
    if (is_free) return volume.get();
  }
  return nullptr;
}

bool CanProvisionOn(const ObjectMeta& node, const StorageClass& storage_class) {
  return HasProvisioner(&storage_class) && (storage_class.allowed_topologies().empty() ||
                                            SelectsNode(AllowedNodes(storage_class), node));
}

Quantity SizeOfClaim(const PodClaim& used) {
  return api::StorageIn(used.claim->spec().resources().requests());
}

}  // namespace

PodVolumes::PodVolumes(const ObjectMeta& pod, std::vector<PodClaim> claims)
    : obstacle_(ObstacleAmong(claims, pod)) {
  if (!obstacle_.empty()) return;
  for (PodClaim& used : claims) {
    const auto& modes = used.claim->spec().access_modes();
    if (std::count(modes.begin(), modes.end(), "ReadWriteOncePod") > 0) {
      exclusive_.push_back(used.name);
    }
    if (IsFullyBound(*used.claim)) {
      bound_.push_back(used.volume);
      continue;
    }
    auto place = open_.begin();
    while (place != open_.end() && SizeOfClaim(*place) <= SizeOfClaim(used)) ++place;
    open_.insert(place, std::move(used));
  }
}

bool PodVolumes::WasDeclined(const std::vector<std::string>& uids) const {
  for (const PodClaim& used : open_) {
    if (!IsAnnotated(*used.claim, kSelectedNode) &&
        std::count(uids.begin(), uids.end(), used.claim->metadata().uid()) > 0) {
      return true;
    }
  }
  return false;
}

Misfits PodVolumes::MisfitsOn(const ObjectMeta& node) const {
  bool reaches_all = true;
  bool is_in_zones = true;
  for (const auto& volume : bound_) {
    reaches_all = reaches_all && ReachesVolume(node, *volume);
    is_in_zones = is_in_zones && IsInZoneOfVolume(node, *volume);
  }
  Misfits why;
  if (!reaches_all) why.emplace_back("node(s) didn't match PersistentVolume's node affinity");
  if (!Assign(node)) why.emplace_back("node(s) didn't find available persistent volumes to bind");
  if (why.empty() && !is_in_zones) why.emplace_back("node(s) had no available volume zone");
  return why;
}

VolumeOrders PodVolumes::OrdersFor(const ObjectMeta& node) const {
  VolumeOrders orders;
  const std::vector<const Pv*> assigned = Assign(node).value_or(std::vector<const Pv*>());
  for (std::size_t i = 0; i < assigned.size(); ++i) {
    const Pvc& claim = *open_[i].claim;
    if (assigned[i] == nullptr && !IsAnnotated(claim, kSelectedNode)) {
      Annotate(orders.to_provision.emplace_back(claim), kSelectedNode, node.name());
    } else if (assigned[i] != nullptr && !assigned[i]->spec().has_claim_ref()) {
      orders.reserved.push_back(ReservedFor(*assigned[i], claim));
    }
  }
  return orders;
}

std::optional<std::vector<const Pv*>> PodVolumes::Assign(const ObjectMeta& node) const {
  std::vector<const Pv*> assigned;
  for (const PodClaim& used : open_) {
    const std::string* selected = EntryOf(used.claim->metadata().annotations(), kSelectedNode);
    if (selected != nullptr && *selected != node.name()) return std::nullopt;
    const Pv* volume = selected != nullptr ? nullptr : VolumeOnNode(used.offer, node, assigned);
    // The binder is about to give the claim a reserved volume, wherever that is.
    const bool is_elsewhere = selected == nullptr && used.offer.reserved != nullptr;
    if (volume == nullptr && (is_elsewhere || !CanProvisionOn(node, *used.storage_class))) {
      return std::nullopt;
    }
    assigned.push_back(volume);
  }
  return assigned;
}

}  // namespace keelson::controllers
