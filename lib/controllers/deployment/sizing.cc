// SPDX-License-Identifier: Apache-2.0
#include "controllers/deployment/sizing.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "keelson/meta/int_or_string.h"

namespace keelson::controllers {
namespace {

bool IsYetToBeObserved(const apps::v1::ReplicaSet& set) {
  return set.status().observed_generation() < set.metadata().generation();
}

// A status may still count the pods that its set has been told to delete.
std::int64_t AvailableInSet(const SizedSet& one) {
  return std::min<std::int64_t>(one.size, one.set->status().available_replicas());
}

// Those pods do take up the surge.
std::int64_t RoomTakenBySet(const SizedSet& one) {
  const apps::v1::ReplicaSetStatus& status = one.set->status();
  const bool lags = status.observed_generation() > 0 && IsYetToBeObserved(*one.set);
  return lags ? std::max<std::int64_t>(one.size, status.replicas()) : one.size;
}

bool IsSizedForOther(const RolloutBounds& bounds, const SizedSet& one) {
  return one.size > 0 &&
         NumberNoted(*one.set, kDesiredReplicas).value_or(bounds.replicas) != bounds.replicas;
}

bool IsSaturatedSet(const RolloutBounds& bounds, const SizedSet& one) {
  return one.size == bounds.replicas && AvailableInSet(one) == bounds.replicas &&
         NumberNoted(*one.set, kDesiredReplicas) == bounds.replicas;
}

// What keeps its share of the most pods that there may be. `pods` is how many there are.
std::int64_t ProportionalChange(const SizedSet& one, std::int64_t most, std::int64_t pods) {
  std::int64_t most_before = NumberNoted(*one.set, kMaxReplicas).value_or(0);
  if (most_before <= 0) most_before = pods;
  if (most == 0) return -one.size;
  if (most_before == 0) return 0;
  const double size =
      static_cast<double>(one.size) * static_cast<double>(most) / static_cast<double>(most_before);
  return std::llround(std::min<double>(size, INT32_MAX)) - one.size;
}

// The largest is served first, and gets what rounding leaves over. Of equals, the newer grows first
// and the older shrinks first. `active` points into one Lineage, which has the oldest first.
void ResizeInProportion(std::int64_t most, std::vector<SizedSet*> active) {
  std::int64_t left = most;
  std::int64_t pods = 0;
  for (const SizedSet* one : active) {
    left -= one->size;
    pods += one->set->status().replicas();
  }
  const bool grows = left > 0;
  std::sort(active.begin(), active.end(), [grows](const SizedSet* a, const SizedSet* b) {
    if (a->size != b->size) return a->size > b->size;
    return grows ? a > b : a < b;
  });
  for (SizedSet* one : active) {
    one->restamp = true;
    if (left == 0) continue;
    const std::int64_t share = ProportionalChange(*one, most, pods);
    const std::int64_t change = grows ? std::min(share, left) : std::max(share, left);
    one->size += change;
    left -= change;
  }
  active.front()->size = std::clamp<std::int64_t>(active.front()->size + left, 0, INT32_MAX);
}

// Pods that are not available go first, since that costs no availability. But they stay while they
// may yet be needed, which is when too few others are available.
void ShrinkOldSets(const RolloutBounds& bounds, Lineage& lineage) {
  std::int64_t spare = -bounds.least_available;
  std::int64_t spare_available = -bounds.least_available;
  for (const SizedSet& one : lineage.sets) {
    spare += lineage.IsOld(one) ? one.size : AvailableInSet(one);
    spare_available += AvailableInSet(one);
  }
  for (SizedSet& one : lineage.sets) {
    if (!lineage.IsOld(one) || spare <= 0) continue;
    const std::int64_t cut = std::min(spare, one.size - AvailableInSet(one));
    one.size -= cut;
    spare -= cut;
  }
  for (SizedSet& one : lineage.sets) {
    if (!lineage.IsOld(one) || spare_available <= 0) continue;
    const std::int64_t cut = std::min(spare_available, one.size);
    one.size -= cut;
    spare_available -= cut;
  }
}

}  // namespace

RolloutBounds BoundsOfRollout(const apps::v1::DeploymentSpec& spec) {
  const std::int32_t replicas = spec.replicas();
  if (spec.strategy().type() == "Recreate") return {false, replicas, replicas, replicas};
  const apps::v1::RollingUpdateDeployment& limits = spec.strategy().rolling_update();
  const std::int64_t surge = ScaledValue(limits.max_surge(), replicas, Rounding::kUp).value_or(0);
  std::int64_t unavailable =
      ScaledValue(limits.max_unavailable(), replicas, Rounding::kDown).value_or(0);
  if (surge == 0 && unavailable == 0) unavailable = 1;  // Or else nothing could ever move.
  return {true, replicas, replicas + surge, std::max<std::int64_t>(replicas - unavailable, 0)};
}

bool AwaitsResize(const RolloutBounds& bounds, const Lineage& lineage) {
  for (const SizedSet& one : lineage.sets) {
    if (IsSizedForOther(bounds, one)) return true;
  }
  return false;
}

bool ResizeSets(const RolloutBounds& bounds, Lineage& lineage) {
  if (lineage.sets.empty()) return true;
  std::vector<SizedSet*> active;
  for (SizedSet& one : lineage.sets) {
    if (one.size > 0) active.push_back(&one);
  }
  if (active.size() <= 1) {
    SizedSet& only = active.empty()
                         ? lineage.sets[lineage.current.value_or(lineage.sets.size() - 1)]
                         : *active[0];
    only.restamp = IsSizedForOther(bounds, only);
    only.size = bounds.replicas;
  } else if (lineage.current && IsSaturatedSet(bounds, lineage.sets[*lineage.current])) {
    EmptyOldSets(lineage);
  } else if (bounds.rolling) {
    ResizeInProportion(bounds.replicas > 0 ? bounds.most : 0, std::move(active));
  } else {
    return false;
  }
  return true;
}

void RollSets(const RolloutBounds& bounds, Lineage& lineage) {
  std::int64_t room = bounds.most;
  for (const SizedSet& one : lineage.sets)
    room -= lineage.IsOld(one) ? RoomTakenBySet(one) : one.size;
  SizedSet& current = lineage.sets[*lineage.current];
  current.size = std::min(current.size + std::max<std::int64_t>(room, 0), bounds.replicas);
  ShrinkOldSets(bounds, lineage);
}

bool EmptyOldSets(Lineage& lineage) {
  bool empty = true;
  bool lags = false;
  bool any_observed = false;
  for (SizedSet& one : lineage.sets) {
    any_observed = any_observed || one.set->status().observed_generation() > 0;
    if (!lineage.IsOld(one)) continue;
    empty = empty && one.size == 0 && one.set->status().replicas() == 0;
    lags = lags || IsYetToBeObserved(*one.set);
    one.size = 0;
  }
  // The controller of a set that lags may be making pods just now, unless none runs at all.
  return empty && !(lags && any_observed);
}

}  // namespace keelson::controllers
