// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "keelson/testing/simulation.h"
#include "testing/simulation/dice.h"

namespace keelson::testing::simulation {

// A fault is named by where it strikes, and not by when, so that it strikes there too in a run that
// leaves other faults out.
struct Fault {
  enum Sort {
    kCrash,
    kCrashBefore,
    kCrashAfter,
    kError,
    kConflict,
    kLostReply,
    kLag,
    kExpiry,
    kRestart,
    kOlderView,
    kPauseBefore,
    kPauseAfter,
    kSorts
  };

  Sort sort = kCrash;
  int program = 0;
  std::string target;  // Such as "create.pods", or a kind.
  int nth = 0;         // Of the chances that the three above have had, from 1.

  bool operator==(const Fault&) const = default;
};

// All that decides a run, beside the options and the scenario.
struct Recipe {
  std::uint64_t seed = 0;
  // Whether exactly `faults` strike. Otherwise the seed chooses.
  bool scripted = false;
  std::vector<Fault> faults;
  // Threads keep their turn when they read a cache.
  bool coarse = false;

  // One word for a shell, such as "7,error:0:create.pods:2".
  std::string ToString() const;
  static absl::StatusOr<Recipe> Parse(std::string_view text);
};

// Decides which faults strike in one run. As in swarm testing, each run has only some sorts, at a
// rate of its own, and some spare most targets: faults hide each other's effects.
class FaultPlan {
 public:
  FaultPlan(const Recipe& recipe, const Faults& allowed);

  // Gives the dice for its details, if it strikes. `weight` scales the chance.
  std::optional<Dice> Strikes(Fault::Sort sort, int program, std::string_view target, double weight,
                              absl::Time now);
  // Allows a few more, for a while.
  void Arm(absl::Time now);

  const std::vector<Fault>& struck() const { return struck_; }
  // Older views aside, of which there is no last while a program keeps stopping.
  absl::Time last_strike() const { return last_strike_; }

 private:
  bool Draws(Fault::Sort sort, const Dice& place, int nth, double weight, absl::Time now);

  const Recipe recipe_;
  Dice dice_;
  const Dice places_;
  std::array<double, Fault::kSorts> rates_{};
  bool focused_ = false;
  int budget_ = 0;
  absl::Time calm_from_;
  absl::Time last_strike_;
  absl::flat_hash_map<std::uint64_t, int> chances_;
  std::vector<Fault> struck_;
};

}  // namespace keelson::testing::simulation
