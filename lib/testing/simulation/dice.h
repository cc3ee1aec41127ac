// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <string_view>

#include "absl/time/time.h"

namespace keelson::testing::simulation {

// Random numbers that depend on a seed alone. Whatever draws has its own, split off by a name, so
// that leaving a fault out of a run changes little else in it.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}

  // These leave this one as it is.
  Dice For(std::uint64_t name) const { return Dice(Dice(Dice(state_).Next() ^ name).Next()); }
  Dice For(std::string_view name) const { return For(std::hash<std::string_view>()(name)); }
  std::uint64_t state() const { return state_; }

  // SplitMix64.
  std::uint64_t Next() {
    std::uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
  }
  std::uint64_t Below(std::uint64_t bound) { return Next() % bound; }
  bool Chance(double probability) { return Fraction() < probability; }

  // Each order of magnitude between the two is as likely.
  double Between(double low, double high) { return low * std::pow(high / low, Fraction()); }
  absl::Duration Between(absl::Duration low, absl::Duration high) {
    return absl::Milliseconds(
        std::llround(Between(absl::ToDoubleMilliseconds(low), absl::ToDoubleMilliseconds(high))));
  }

 private:
  double Fraction() { return static_cast<double>(Next() >> 11) * 0x1p-53; }

  std::uint64_t state_;
};

}  // namespace keelson::testing::simulation
