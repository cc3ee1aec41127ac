// SPDX-License-Identifier: Apache-2.0
#include "testing/simulation/life.h"

#include <utility>

#include "base/strings.h"
#include "keelson/api/coordination/v1/types.pb.h"
#include "keelson/runtime/encoding.h"
#include "testing/simulation/requests.h"

namespace keelson::testing::simulation {
namespace {

constexpr absl::Duration kLongestDowntime = absl::Seconds(20);
constexpr absl::Duration kLifeAfterPause = absl::Seconds(5);

}  // namespace

Life::Life(Stage& stage, ProgramFacts& program, int number)
    : stage_(stage),
      program_(program),
      number_(number),
      lane_(number == 1 ? program.name : Cat(program.name, "#", number)),
      thread_(stage.performance(), std::bind_front(&Life::Live, this)) {}

void Life::Live(const Context& ctx) {
  const std::stop_callback at_close(ctx.stop_token(), [this] { Kill(); });
  Scheduler::role() = {.life = this, .paused = &paused_, .worker = kSetUpWorker};
  stage_.Tell({.text = "starts"});
  stage_.Disturb();
  stage_.agenda.emplace(stage_.Now() + 2 * program_.lease, stage_.Now());
  ProgramOptions options = program_.options;
  // As a pod's name would, so that it cannot take over the Lease of the life before.
  if (auto& election = options.manager.leader_election; election && !election->identity.empty()) {
    if (number_ > 1) Append(election->identity, "-", number_);
  }
  ProgramState state(
      program_.connect([this](auto server) { return FrontOfLife(stage_, *this, server); }),
      [this](Manager& manager) {
        if (program_.set_up) program_.set_up(manager);
      },
      std::move(options));

  absl::Status ended = stage_.scheduler.CallOut([&] { state.SetUp(); });
  Scheduler::role().worker.clear();
  set_up_ = true;
  if (state.has_webhooks()) {
    stage_.warm_at = sheltered_until_ = stage_.Now() + absl::Milliseconds(1);
  }
  if (ended.ok()) {
    ended =
        stage_.scheduler.CallOut([&] { return state.manager().Run(Context(stop_.get_token())); });
  }
  const Scheduler::Turn turn(stage_.scheduler);
  Kill();
  ending_ = std::move(ended);
  if (state.has_webhooks()) stage_.scheduler.WaitUntil(ctx, [this] { return released_; });
}

bool Life::IsActing() const {
  const Role& role = Scheduler::role();
  return role.life == this && role.backstage == 0 && set_up_;
}

std::optional<Dice> Life::Hit(Fault::Sort sort, std::string_view target, double weight) {
  const bool sheltered = stage_.Now() < sheltered_until_ && sort != Fault::kOlderView;
  if (!set_up_ || dead() || replaced_ || sheltered) return std::nullopt;
  std::optional<Dice> dice =
      stage_.faults.Strikes(sort, program_.index, target, weight, stage_.Now());
  if (dice) {
    met_fault_ |= sort != Fault::kOlderView;  // Any life after the first may have one.
    stage_.Disturb();
  }
  return dice;
}

void Life::TellFault(std::string text) {
  stage_.Tell({.sort = Step::kFault, .text = std::move(text), .lane = lane_});
}

void Life::Kill() {
  paused_ = false;
  stop_.request_stop();
}

void Life::Crash(Dice dice, std::string_view when) {
  TellFault(Cat("crashes ", when));
  downtime_ = dice.Between(absl::Milliseconds(50), kLongestDowntime);
  Kill();
}

bool Life::MayCrash(std::string_view target, std::string_view when, double weight) {
  const std::optional<Dice> dice = Hit(Fault::kCrash, target, weight);
  if (dice) Crash(*dice, when);
  return dice.has_value();
}

bool Life::MayRestart() {
  const std::optional<Dice> dice = Hit(Fault::kRestart, "rest", 1);
  if (dice) Crash(*dice, "at rest");
  return dice.has_value();
}

bool Life::MayPause(Fault::Sort sort, const Crossing& crossing) {
  // Harm is done between a read and the write that it leads to.
  const bool between = crossing.writes == (sort == Fault::kPauseBefore);
  const double weight = crossing.weight * (between ? 1 : 0.1);
  std::optional<Dice> dice = leads_ ? Hit(sort, crossing.target, weight) : std::nullopt;
  if (!dice) return false;
  const absl::Duration pause = dice->Between(program_.lease * 4 / 3, program_.lease * 2);
  TellFault(Cat("is paused for ", absl::FormatDuration(pause),
                sort == Fault::kPauseBefore ? " before " : " after ", crossing.text));
  paused_ = replaced_ = true;
  {
    const Scheduler::Backstage unpaused;
    waker_ = Thread(Context(stop_.get_token()), [this, pause](const Context& ctx) {
      if (!stage_.Endure(ctx, pause)) return;
      stage_.Tell({.text = "goes on", .lane = lane_});
      paused_ = false;
      if (!stage_.Endure(ctx, kLifeAfterPause)) return;
      stage_.Tell({.text = "is shut down", .lane = lane_});
      Kill();
    });
  }
  stage_.scheduler.Yield();
  return true;
}

Life::Fate Life::Before(const Crossing& crossing) {
  stage_.scheduler.Yield();
  if (const auto dice = Hit(Fault::kCrashBefore, crossing.target, crossing.weight)) {
    Crash(*dice, Cat("before ", crossing.text));
  }
  if (Hit(Fault::kError, crossing.target, crossing.weight)) {
    TellFault(Cat("gets an error for ", crossing.text));
    return Fate::kRefused;
  }
  const bool was_paused = MayPause(Fault::kPauseBefore, crossing);
  if (dead()) return Fate::kCut;
  return was_paused ? Fate::kInFlight : Fate::kGoesOn;
}

bool Life::After(const Crossing& crossing) {
  if (const auto dice = Hit(Fault::kCrashAfter, crossing.target, crossing.weight)) {
    Crash(*dice, Cat("after ", crossing.text));
  }
  const bool lost = crossing.writes && Hit(Fault::kLostReply, crossing.target, crossing.weight);
  if (lost) TellFault(Cat("loses the reply to ", crossing.text));
  if (replaced_) {
    // The timers that fell due during its pause, such as its Lease's, beat any round trip.
    stage_.scheduler.WaitUntil(Context().WithTimeout(absl::Milliseconds(1)), nullptr);
  } else if (!MayPause(Fault::kPauseAfter, crossing)) {
    stage_.scheduler.Yield();
  }
  return !lost && !dead();
}

bool Life::IsOutrun() {
  const Role& role = Scheduler::role();
  if (!Hit(Fault::kConflict, role.target, role.target.ends_with(".leases") ? 0.05 : 1))
    return false;
  TellFault(Cat("is outrun: another writer touches ", role.target_name, " first"));
  return true;
}

void Life::NoteLease(const Record& written) {
  if (leads_) return;
  using coordination::v1::Lease;
  const absl::StatusOr<Object> lease =
      Decode(written.value, DetectFormat(written.value), KindOf<Lease>());
  if (!lease.ok() || lease->As<Lease>().spec().lease_duration_seconds() <= 0) return;
  leads_ = true;
  program_.lease = absl::Seconds(lease->As<Lease>().spec().lease_duration_seconds());
}

}  // namespace keelson::testing::simulation
