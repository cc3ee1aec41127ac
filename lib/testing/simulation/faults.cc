// SPDX-License-Identifier: Apache-2.0
#include "testing/simulation/faults.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/strings.h"

namespace keelson::testing::simulation {
namespace {

struct SortFacts {
  std::string_view name;
  bool Faults::* family;
  // Higher where there are few chances. A crash has many, and mends what other faults have broken.
  double weight = 1;
};

constexpr std::array<SortFacts, Fault::kSorts> kFaultSorts = {{
    {"crash", &Faults::crashes},
    {"crash-before", &Faults::crashes, 0.5},
    {"crash-after", &Faults::crashes, 0.8},
    {"error", &Faults::errors, 1.5},
    {"conflict", &Faults::conflicts, 3},
    {"lost-reply", &Faults::lost_replies, 1.5},
    {"lag", &Faults::lagging_caches, 2},
    {"expiry", &Faults::expired_watches, 2},
    {"restart", &Faults::older_views},
    {"older-view", &Faults::older_views},
    {"pause-before", &Faults::paused_leaders, 4},
    {"pause-after", &Faults::paused_leaders},
}};

// These have one chance in each Settle or life, so they need neither a rate nor a budget.
constexpr double kOlderViewChance = 0.5;

std::string AsWord(std::string_view text) {
  std::string word(text);
  std::ranges::replace_if(word, [](char c) { return !absl::ascii_isalnum(c); }, '.');
  return word;
}

std::optional<Fault> ParseFault(const std::string& text) {
  const std::vector<std::string> parts = absl::StrSplit(text, ':');
  const auto sort = std::ranges::find(kFaultSorts, parts.front(), &SortFacts::name);
  if (parts.size() != 4 || sort == kFaultSorts.end()) return std::nullopt;
  Fault fault{.sort = static_cast<Fault::Sort>(sort - kFaultSorts.begin()), .target = parts[2]};
  if (!absl::SimpleAtoi(parts[1], &fault.program) || !absl::SimpleAtoi(parts[3], &fault.nth)) {
    return std::nullopt;
  }
  return fault;
}

}  // namespace

std::string Recipe::ToString() const {
  std::string text = Cat(seed, coarse ? ",coarse" : "", scripted && faults.empty() ? ",none" : "");
  for (const Fault& fault : faults) {
    Append(text, ",", kFaultSorts.at(fault.sort).name, ":", fault.program, ":", fault.target, ":",
           fault.nth);
  }
  return text;
}

absl::StatusOr<Recipe> Recipe::Parse(std::string_view text) {
  const std::vector<std::string> words =
      absl::StrSplit(absl::StripAsciiWhitespace(ToAbsl(text)), ',');
  const auto refuse = [&](const std::string& word, std::string_view wanted) {
    return absl::InvalidArgumentError(
        Cat("cannot replay ", Quote(Abbreviate(text)), ": ", Quote(Abbreviate(word)), wanted));
  };
  Recipe recipe;
  if (!absl::SimpleAtoi(words.front(), &recipe.seed)) return refuse(words.front(), " is no seed");
  for (auto word = words.begin() + 1; word != words.end(); ++word) {
    if (*word == "coarse") {
      recipe.coarse = true;
      continue;
    }
    recipe.scripted = true;
    if (*word == "none") continue;
    std::optional<Fault> fault = ParseFault(*word);
    if (!fault) return refuse(*word, " is no fault");
    recipe.faults.push_back(*std::move(fault));
  }
  return recipe;
}

FaultPlan::FaultPlan(const Recipe& recipe, const Faults& allowed)
    : recipe_(recipe), dice_(Dice(recipe.seed).For("faults")), places_(dice_.For("places")) {
  const double share = std::array{0.1, 0.3, 0.5, 0.7}.at(dice_.Below(4));
  const double rate = dice_.Between(0.03, 0.6);
  focused_ = dice_.Chance(0.3);
  const auto certain = kFaultSorts.at(dice_.Below(kFaultSorts.size())).family;
  for (std::size_t sort = 0; sort < rates_.size(); ++sort) {
    const auto family = kFaultSorts.at(sort).family;
    const auto first = std::ranges::find(kFaultSorts, family, &SortFacts::family);
    Dice own = places_.For(first->name);
    // Few programs have a Lease, and those are there to be tried with two leaders.
    const double chance = family == &Faults::paused_leaders ? 0.6 : share;
    if (!(allowed.*family) || (!own.Chance(chance) && family != certain)) continue;
    rates_.at(sort) = rate * own.Between(0.5, 2.0) * kFaultSorts.at(sort).weight;
  }
}

void FaultPlan::Arm(absl::Time now) {
  budget_ = static_cast<int>(dice_.Between(1.0, 7.0));
  calm_from_ = now + dice_.Between(absl::Seconds(10), absl::Minutes(10));
}

std::optional<Dice> FaultPlan::Strikes(Fault::Sort sort, int program, std::string_view target,
                                       double weight, absl::Time now) {
  const Dice place = places_.For(program).For(target);
  const int nth = ++chances_[place.For(sort).state()];
  if (!recipe_.scripted && !Draws(sort, place, nth, weight, now)) return std::nullopt;
  Fault fault{sort, program, AsWord(target), nth};
  if (recipe_.scripted && std::ranges::count(recipe_.faults, fault) == 0) return std::nullopt;
  struck_.push_back(std::move(fault));
  if (sort != Fault::kOlderView) last_strike_ = now;
  return place.For(sort).For("details");
}

bool FaultPlan::Draws(Fault::Sort sort, const Dice& place, int nth, double weight, absl::Time now) {
  const double rate = rates_.at(sort);
  if (rate == 0) return false;
  Dice roll = place.For(sort).For(nth);
  if (kFaultSorts.at(sort).family == &Faults::older_views) return roll.Chance(kOlderViewChance);
  if (budget_ == 0 || now >= calm_from_) return false;
  const double focus = !focused_ ? 1 : place.For("focus").Chance(0.25) ? 4 : 0;
  // What is done often would otherwise draw all the faults away from what is done once.
  const bool strikes = roll.Chance(std::min(rate * focus * weight / std::sqrt(nth), 0.6));
  budget_ -= strikes ? 1 : 0;
  return strikes;
}

}  // namespace keelson::testing::simulation
