// SPDX-License-Identifier: Apache-2.0
#include "testing/simulation/referee.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_join.h"
#include "base/strings.h"
#include "keelson/meta/time.h"
#include "keelson/runtime/encoding.h"
#include "testing/simulation/life.h"

namespace keelson::testing::simulation {
namespace {

constexpr int kReconcilesPerWrite = 10;
constexpr int kQuietsOfPolling = 3;
constexpr int kHorizonsOfPatience = 4;

std::string KindIn(const Record& record) {
  const Format format = DetectFormat(record.value);
  if (format == Format::kYaml) return "";
  return PeekKind(record.value, format).value_or(GroupVersionKind()).kind;
}

}  // namespace

void Referee::Always(std::string name, std::function<absl::Status()> check) {
  checks_.push_back({std::move(name), std::move(check)});
}

void Referee::Check() {
  if (checking_) return;
  checking_ = true;
  const Scheduler::Backstage reading;
  for (std::size_t i = 0; i < checks_.size() && !stage_.failure(); ++i) {
    const std::string name = Cat("the check ", Quote(checks_[i].name));
    const absl::Status held = stage_.scheduler.CallOut(checks_[i].run);
    if (!held.ok()) stage_.Fail({name, Cat(name, " failed: ", held.message())});
  }
  checking_ = false;
}

void Referee::NoteWrite(const Change& change, bool touch) {
  const Record& record = change.after != nullptr ? *change.after : *change.before;
  const std::string kind = KindIn(record);
  if (kind.empty()) return;  // No object, but such as the key that signs tokens, which is random.
  const bool routine = touch || kind == "Lease" || kind == "Event" || kind == "RangeAllocation";
  stage_.Tell({.sort = Step::kWrite,
               .kind = kind,
               .key = record.key,
               .version = change.revision,
               .before = change.before,
               .after = change.after,
               .routine = routine,
               .lane = touch ? kClusterLane : ""});
  stage_.history[kind].push_back(change.revision);
  if (touch) return;
  Role& role = Scheduler::role();
  role.stored = true;
  if (kind == "Lease" && role.life != nullptr && change.after != nullptr) {
    role.life->NoteLease(record);
  }
  if (change.before != nullptr && change.after != nullptr && !routine) {
    unexamined_[record.key] = change.after;
  } else {
    unexamined_.erase(record.key);
  }
  Check();
  if (routine) return;
  stage_.unrest.changed = stage_.Now();
  stage_.Stir(&Unrest::writes, record.key);
  if (stage_.unrest.writes > limits_.max_writes) {
    FailUnsettled(Cat("after ", limits_.max_writes, " writes"));
  }
}

void Referee::NoteReconcile(const std::string& key) {
  stage_.Stir(&Unrest::reconciles, key);
  const std::int64_t most = std::int64_t{limits_.max_writes} * kReconcilesPerWrite;
  if (stage_.unrest.reconciles > most) FailUnsettled(Cat("after ", most, " reconciles"));
}

Diagnosis Referee::Diagnose() const {
  return {stage_.story, stage_.unrest.first_step, stage_.options.env};
}

bool Referee::FailIfFight(absl::Duration spacing) {
  const std::string fight = Diagnose().Fight(spacing);
  if (!fight.empty()) stage_.Fail({"fight", fight});
  return !fight.empty();
}

void Referee::FailUnsettled(std::string_view how) {
  if (stage_.failure() || FailIfFight(absl::ZeroDuration())) return;
  stage_.Fail({"unsettled", Cat("it never settles: ", how, ", ",
                                Diagnose().WhatGoesOn(stage_.scheduler.WorkUnderWay()))});
}

absl::Time Referee::NextLook(bool looks_ahead, bool busy) {
  const absl::Time now = stage_.Now();
  const absl::Time changed = stage_.unrest.changed;
  absl::Time look = std::max(now, changed + limits_.quiet);
  auto& agenda = stage_.agenda;
  agenda.erase(agenda.begin(), agenda.upper_bound(now));
  for (const auto& [due, asked] : agenda) {
    if (!looks_ahead || due > changed + limits_.horizon) break;
    if (asked <= changed + kQuietsOfPolling * limits_.quiet) look = std::max(look, due);
  }
  // A built-in controller may retry for ever, as when a quota is used up.
  const absl::Time owed = stage_.scheduler.NextOwed(/*of_programs_only=*/!looks_ahead);
  if (owed != absl::InfiniteFuture()) look = std::max(look, owed);
  return busy ? std::max(look, now + absl::Seconds(1)) : look;
}

std::string Referee::StuckDeletion() {
  for (auto at = unexamined_.begin(); at != unexamined_.end();) {
    const std::string& bytes = at->second->value;
    const absl::StatusOr<Object> object =
        Decode(bytes, DetectFormat(bytes), KindOf<meta::v1::PartialObjectMetadata>());
    if (!object.ok() || !object->metadata().has_deletion_timestamp()) {
      at = unexamined_.erase(at);
      continue;
    }
    const ObjectMeta& metadata = object->metadata();
    if (ToTime(metadata.deletion_timestamp()) <= stage_.Now()) {
      const std::string keepers = absl::StrJoin(metadata.finalizers(), ", ");
      return Cat("the deletion of ", KindIn(*at->second), " ", KeyOf(metadata).ToString(),
                 " never ends", keepers.empty() ? "" : "; it still has the finalizers ", keepers);
    }
    ++at;
  }
  return "";
}

void Referee::Settle(const Programs& programs) {
  Scheduler& scheduler = stage_.scheduler;
  const Context ctx = stage_.until_halt();
  const absl::Time start = stage_.Now();
  const absl::Duration longest = kHorizonsOfPatience * limits_.horizon;
  bool disrupted = false;
  while (true) {
    scheduler.AwaitRest(ctx);
    if (stage_.failure()) return;
    const absl::Time now = stage_.Now();
    const absl::Time calm_since = std::max(start, stage_.faults.last_strike());
    const absl::Time horizon = calm_since + limits_.horizon;
    const absl::Time limit = calm_since + longest;
    const std::string unsteady = programs.unsteady();
    const bool busy = !unsteady.empty() || scheduler.WorkUnderWay() != 0;
    absl::Time look = NextLook(/*looks_ahead=*/now < horizon, busy);
    if (look == now) {
      const std::string stuck = limits_.deletions_must_end ? StuckDeletion() : "";
      if (stuck.empty()) {
        // Each round of a fight may wait for a timer. A flurry that has ended is no fight.
        if (now >= horizon && FailIfFight(limits_.quiet)) return;
        if (std::exchange(disrupted, true) || !programs.disrupt()) return Check();
        continue;
      }
      if (now >= horizon) return stage_.Fail({"deletion", stuck});
      look = now + limits_.quiet;
    } else if (now >= limit) {
      if (unsteady.empty()) return FailUnsettled(Cat("after ", absl::FormatDuration(longest)));
      return stage_.Fail(
          {"unsteady", Cat("the program ", Quote(unsteady),
                           " keeps stopping, or does not stop when its Context ends")});
    }
    scheduler.WaitUntil(ctx.WithTimeout(std::min(look, std::max(limit, now + limits_.quiet)) - now),
                        nullptr);
  }
}

}  // namespace keelson::testing::simulation
