// SPDX-License-Identifier: Apache-2.0
#include "controllers/daemon_set/daemon_rollout.h"

#include "keelson/meta/int_or_string.h"

namespace keelson::controllers {
namespace {

// The pods of one node that are not being deleted.
struct DaemonPair {
  std::shared_ptr<const core::v1::Pod> old;
  std::shared_ptr<const core::v1::Pod> updated;
  bool crowded = false;  // It has two of a sort.
};

DaemonPair PairAt(const DaemonState& state, const DaemonPlace& place) {
  DaemonPair pair;
  for (const auto& pod : place.pods) {
    if (pod->metadata().has_deletion_timestamp()) continue;
    auto& slot = state.version.IsOn(*pod) ? pair.updated : pair.old;
    if (slot != nullptr) pair.crowded = true;
    slot = pod;
  }
  return pair;
}

std::int64_t DaemonBudget(const meta::v1::IntOrString& limit, int wanted) {
  return ScaledValue(limit, wanted, Rounding::kUp).value_or(0);
}

// An old pod that is not available goes at once: nothing is lost by that.
void RollDaemonsInPlace(const DaemonState& state, std::int64_t budget, DaemonPlan& plan) {
  Pods candidates;
  for (const auto& [node, place] : state.places) {
    const DaemonPair pair = PairAt(state, place);
    if (pair.crowded || (pair.old == nullptr) == (pair.updated == nullptr)) {
      --budget;
    } else if (pair.updated != nullptr) {
      if (!state.IsAvailable(*pair.updated)) --budget;
    } else if (state.IsAvailable(*pair.old)) {
      candidates.push_back(pair.old);
    } else {
      --budget;
      plan.remove.push_back(pair.old);
    }
  }
  for (const auto& pod : candidates) {
    if (budget-- > 0) plan.remove.push_back(pod);
  }
}

// An old pod on a node that takes no new one goes once enough others are available.
void RollDaemonsBySurge(const DaemonState& state, std::int64_t budget, int wanted,
                        DaemonPlan& plan) {
  std::vector<std::string_view> candidates;
  Pods stranded;
  int spare = -wanted;
  for (const auto& [node, place] : state.places) {
    const DaemonPair pair = PairAt(state, place);
    if (pair.crowded) {
      --budget;
      continue;
    }
    const auto& serving = pair.old != nullptr ? pair.old : pair.updated;
    const bool available = serving != nullptr && state.IsAvailable(*serving);
    if (available) ++spare;
    if (pair.old == nullptr) continue;
    if (pair.updated != nullptr) {
      --budget;
    } else if (place.standing == DaemonStanding::kWanted) {
      (available ? candidates : plan.create_on).push_back(node);
    } else if (available) {
      stranded.push_back(pair.old);
    }
  }
  for (const std::string_view node : candidates) {
    if (budget-- > 0) plan.create_on.push_back(node);
  }
  for (const auto& pod : stranded) {
    if (spare-- > 0) plan.remove.push_back(pod);
  }
}

}  // namespace

bool DaemonsSurge(const apps::v1::DaemonSet& set) {
  const auto& strategy = set.spec().update_strategy();
  return strategy.type() == "RollingUpdate" &&
         DaemonBudget(strategy.rolling_update().max_surge(), 1) > 0;
}

void PlanDaemonRollout(const DaemonState& state, DaemonPlan& plan) {
  const auto& strategy = state.set.spec().update_strategy();
  if (strategy.type() != "RollingUpdate") return;
  int wanted = 0;
  for (const auto& [node, place] : state.places) {
    if (place.standing == DaemonStanding::kWanted) ++wanted;
  }
  const std::int64_t surge = DaemonBudget(strategy.rolling_update().max_surge(), wanted);
  if (surge > 0) return RollDaemonsBySurge(state, surge, wanted, plan);
  RollDaemonsInPlace(state, DaemonBudget(strategy.rolling_update().max_unavailable(), wanted),
                     plan);
}

}  // namespace keelson::controllers
