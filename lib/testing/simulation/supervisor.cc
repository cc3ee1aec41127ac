// SPDX-License-Identifier: Apache-2.0
#include "testing/simulation/supervisor.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"

namespace keelson::testing::simulation {
namespace {

// A race can stop a program once, and a restart mend that.
constexpr int kMostStopsInARow = 5;

}  // namespace

Supervisor::Supervisor(Stage& stage, ProgramFacts program)
    : stage_(stage), program_(std::move(program)) {
  stage_.CountProgram(1);
  thread_ = Thread(stage_.performance(), [this](const Context& ctx) {
    Supervise(ctx);
    for (Life& life : lives_) life.Join();
    stage_.CountProgram(-1);
  });
}

Life* Supervisor::steady_life() {
  if (lives_.empty() || !lives_.back().is_set_up()) return nullptr;
  Life& last = lives_.back();
  const bool alone = std::ranges::all_of(
      lives_, [&](const Life& life) { return &life == &last || life.ending().has_value(); });
  return alone && !last.dead() && !last.paused() ? &last : nullptr;
}

void Supervisor::Supervise(const Context& ctx) {
  Scheduler& scheduler = stage_.scheduler;
  for (int stops = 0; !ctx.done();) {
    Life& life = lives_.emplace_back(stage_, program_, static_cast<int>(lives_.size()) + 1);
    scheduler.WaitUntil(ctx, [&] { return life.is_set_up(); });
    if (lives_.size() > 1) lives_[lives_.size() - 2].Release();
    scheduler.WaitUntil(ctx, [&] { return life.ending() || life.paused(); });
    if (!life.ending()) continue;
    stops = life.met_fault() ? 0 : stops + 1;
    if (!life.downtime()) {
      const std::string why =
          life.ending()->ok() ? "it was told to" : Cat(life.ending()->message());
      stage_.Tell({.sort = Step::kError, .text = Cat("stops: ", why), .lane = life.lane()});
      if (stops == kMostStopsInARow) {
        stage_.Fail({"stops", Cat("the program ", Quote(name()), " keeps stopping: ", why)});
      }
    }
    stage_.Endure(ctx, life.downtime().value_or(absl::Seconds(1) * (1 << stops)));
  }
}

}  // namespace keelson::testing::simulation
