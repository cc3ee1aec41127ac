// SPDX-License-Identifier: Apache-2.0
#include "testing/simulation/shrink.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

namespace keelson::testing::simulation {
namespace {

constexpr std::size_t kMostTries = 200;
constexpr int kFurthestShift = 3;

class Shrinker {
 public:
  Shrinker(Outcome failed, const std::function<Outcome(const Recipe&)>& run)
      : best_(std::move(failed)), run_(run) {}

  Outcome Shrink() && {
    if (!faults().empty()) Try({});
    while (faults().size() > 1 && (KeepOne(0) || DropOne() || KeepOne(kFurthestShift))) continue;
    return std::move(best_);
  }

 private:
  const std::vector<Fault>& faults() const { return best_.recipe.faults; }

  bool Try(std::vector<Fault> script) {
    if (tried_.size() == kMostTries || std::ranges::count(tried_, script) > 0) return false;
    tried_.push_back(script);
    Outcome outcome =
        run_({best_.recipe.seed, /*scripted=*/true, std::move(script), best_.recipe.coarse});
    if (!outcome.failure || outcome.failure->name != best_.failure->name) return false;
    best_ = std::move(outcome);
    return true;
  }

  // Without the retries that the others caused, a fault's place may come sooner.
  bool KeepOne(int furthest_shift) {
    for (std::size_t i = faults().size(); i-- > 0;) {
      for (int shift = 0; shift <= furthest_shift && shift < faults()[i].nth; ++shift) {
        Fault alone = faults()[i];
        alone.nth -= shift;
        if (Try({alone})) return true;
      }
    }
    return false;
  }

  bool DropOne() {
    for (std::size_t i = faults().size(); i-- > 0;) {
      const Fault dropped = faults()[i];
      // What it caused goes with it, so that later places may come sooner.
      const std::function<bool(const Fault&)> shifts[] = {
          [](const Fault&) { return false; },
          [](const Fault& fault) { return fault.sort == Fault::kOlderView; },
          [&](const Fault& fault) { return fault.target == dropped.target; },
          [](const Fault& fault) { return fault.target != "rest" && fault.target != "test"; }};
      for (const auto& comes_sooner : shifts) {
        std::vector<Fault> others(faults().begin(),
                                  faults().begin() + static_cast<std::ptrdiff_t>(i));
        for (Fault later : std::span(faults()).subspan(i + 1)) {
          if (later.nth > 1 && comes_sooner(later)) --later.nth;
          others.push_back(std::move(later));
        }
        if (Try(std::move(others))) return true;
      }
    }
    return false;
  }

  Outcome best_;
  const std::function<Outcome(const Recipe&)>& run_;
  std::vector<std::vector<Fault>> tried_;
};

}  // namespace

Outcome Shrunk(Outcome failed, const std::function<Outcome(const Recipe&)>& run) {
  return Shrinker(std::move(failed), run).Shrink();
}

}  // namespace keelson::testing::simulation
