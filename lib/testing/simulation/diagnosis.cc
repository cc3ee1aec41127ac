// SPDX-License-Identifier: Apache-2.0
#include "testing/simulation/diagnosis.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "base/strings.h"
#include "testing/simulation/narration.h"
#include "testing/simulation/written.h"

namespace keelson::testing::simulation {
namespace {

constexpr std::size_t kExaminedWrites = 200;
constexpr int kUndoingsOfAFight = 3;

// In order.
std::vector<const Step*> LastWrites(std::span<const Step> steps) {
  std::vector<const Step*> writes;
  for (auto step = steps.rbegin(); step != steps.rend() && writes.size() < kExaminedWrites;
       ++step) {
    if (step->sort == Step::kWrite && !step->routine) writes.push_back(&*step);
  }
  std::ranges::reverse(writes);
  return writes;
}

}  // namespace

std::string Diagnosis::Fight(absl::Duration spacing) const {
  struct Contest {
    std::string writer;
    std::optional<Value> replaced;
    int undoings = 0;
    absl::Duration next_round;
  };
  std::map<std::string, Contest> contests;
  for (const Step* step : LastWrites(steps_)) {
    Written written(*step, env_);
    if (step->before == nullptr || step->after == nullptr) {
      written.changes = {{"", Value(step->before != nullptr), Value(step->after != nullptr)}};
    }
    const std::string writer = ActorOf(step->lane, step->worker);
    for (Difference& change : written.changes) {
      const std::string prize = change.path.empty() ? Cat("whether ", written.object, " exists")
                                                    : Cat(change.path, " of ", written.object);
      Contest& contest = contests[prize];
      const bool undoes = !contest.writer.empty() && contest.writer != writer &&
                          contest.replaced == change.after && step->time >= contest.next_round;
      if (undoes) contest.next_round = step->time + spacing;
      if (undoes && ++contest.undoings == kUndoingsOfAFight) {
        return Cat(std::min(contest.writer, writer), " and ", std::max(contest.writer, writer),
                   " fight over ", prize);
      }
      contest.writer = writer;
      contest.replaced = std::move(change.before);
    }
  }
  return "";
}

std::string Diagnosis::WhatGoesOn(int work) const {
  // What stopped in the first half is not the cause. A program's own steps say most.
  const std::span<const Step> late = steps_.last(steps_.size() / 2);
  for (const Step::Sort sort : {Step::kError, Step::kWrite, Step::kWork}) {
    const auto is_it = [sort](const Step& step) { return step.sort == sort && !step.routine; };
    auto found = std::find_if(late.rbegin(), late.rend(), [&](const Step& step) {
      return is_it(step) && step.lane != kClusterLane;
    });
    if (found == late.rend()) found = std::find_if(late.rbegin(), late.rend(), is_it);
    // A conflict now and then comes with any loop of writes.
    if (found == late.rend() || (sort == Step::kError && !LastWrites(late).empty())) continue;
    const std::string actor = ActorOf(found->lane, found->worker);
    if (sort == Step::kError) return Cat(actor, " still ", found->text);
    if (sort == Step::kWork) return Cat(actor, " still reconciles ", found->key);
    return Cat(actor, " still ", DescribeWrite(*found, Written(*found, env_)));
  }
  const auto begun = std::ranges::find(story_.steps, work, &Step::work);
  if (work != 0 && begun != story_.steps.end()) {
    return Cat(ActorOf(begun->lane, begun->worker), " has not returned from its reconcile of ",
               begun->key);
  }
  const auto error = std::find_if(steps_.rbegin(), steps_.rend(),
                                  [](const Step& step) { return step.sort == Step::kError; });
  if (error != steps_.rend())
    return Cat(ActorOf(error->lane, error->worker), " still ", error->text);
  return "the scenario or a program still polls, or waits to try something again";
}

}  // namespace keelson::testing::simulation
