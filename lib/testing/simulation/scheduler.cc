// SPDX-License-Identifier: Apache-2.0
#include "testing/simulation/scheduler.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "base/strings.h"

namespace keelson::testing::simulation {
namespace {

constexpr absl::Time kFirstMoment = absl::FromUnixSeconds(1'700'000'000);
constexpr std::chrono::hours kLongestWait(1);
// So often, the thread that has waited longest goes first, or two could keep a third out for ever.
constexpr std::uint64_t kFairStep = 256;
constexpr int kLongestStreak = 20'000;
constexpr std::array kReshuffleChances = {1.0, 0.3, 0.1, 0.02};

thread_local Strand* own_strand = nullptr;

// False if the watchdog has given up on the thread meanwhile.
bool SetPhase(Strand& strand, Strand::Phase phase) {
  const std::uint64_t next = (strand.pulse / Strand::kBeat + 1) * Strand::kBeat + phase;
  return Strand::PhaseOf(strand.pulse.exchange(next)) != Strand::kAway;
}

[[noreturn]] void StandStill() {
  for (Baton never;;) never.Take();
}

std::string NewFamilyName() {
  static std::atomic<std::uint32_t> runs = 0;
  return Cat("sim-", ++runs);
}

}  // namespace

Scheduler::Scheduler(Options options)
    : options_(std::move(options)),
      family_(NewFamilyName()),
      reshuffle_(
          kReshuffleChances.at(options_.dice.For("reshuffle").Below(kReshuffleChances.size()))) {}

bool Scheduler::Run(std::function<void()> first) {
  const OnOneCore together;
  Strand& strand = Add(options_.dice, {.is_scenario = true}, [this, &first] {
    BecomeFamily(family_);
    std::exchange(first, nullptr)();
  });
  strand.priority = UINT64_MAX;
  holder_ = &strand;
  strand.baton.Give();
  Watch();
  for (Strand& each : strands_) {
    if (!each.thread) continue;
    *abandoned_ ? each.thread->Abandon() : each.thread.reset();
  }
  return !*abandoned_;
}

Role& Scheduler::role() { return own_strand->role; }

Context::TimePoint Scheduler::SteadyTime() const {
  return start_ + std::chrono::nanoseconds(elapsed_.load());
}

absl::Time Scheduler::WallTime() const { return kFirstMoment + elapsed(); }

std::uint64_t Scheduler::Random() { return own_strand->random.Next(); }

void Scheduler::Start(std::function<void()> body) {
  const Turn turn(*this);
  for (Strand* ended : std::exchange(ended_, {})) ended->thread.reset();
  const Role& parent = role();
  Add(Dice(own_strand->family.Next()),
      parent.backstage > 0 ? Role() : Role{parent.life, parent.paused, parent.worker},
      std::move(body));
}

Strand& Scheduler::Add(Dice dice, Role role, std::function<void()> body) {
  Strand& strand = strands_.emplace_back(dice, std::move(role));
  strand.parked_at = steps_;
  strand.thread.emplace(options_.stacks, [this, &strand, work = std::move(body)]() mutable {
    strand.id = gettid();
    strand.baton.Take();
    SetPhase(strand, Strand::kRunning);
    own_strand = &strand;
    simulated_system = this;
    simulated_world = &options_.world;
    std::exchange(work, nullptr)();
    Rejoin();
    std::erase(living_, &strand);
    ended_.push_back(&strand);
    if (strand.role.is_scenario) first_parked_ = SteadyTime();
    PassOn(strand);
    simulated_system = nullptr;
    simulated_world = nullptr;
  });
  living_.push_back(&strand);
  return strand;
}

bool Scheduler::KeepsBaton() {
  return Strand::PhaseOf(own_strand->pulse.fetch_add(Strand::kBeat)) != Strand::kAway;
}

void Scheduler::Rejoin() {
  if (KeepsBaton()) return;
  Strand& self = *own_strand;
  SetPhase(self, Strand::kParked);
  self.baton.Take();
  SetPhase(self, Strand::kRunning);
}

bool Scheduler::Wait(const Context& ctx, std::unique_lock<std::mutex>& lock,
                     const std::function<bool()>& ready, bool sleeping) {
  while (true) {
    if (const Backstage asking; ready()) return true;
    if (ctx.done()) return false;
    lock.unlock();
    Rejoin();
    if (sleeping && !role().worker.empty() && ctx.deadline() != Context::TimePoint::max()) {
      options_.world.ExpectWork(WallTime() + absl::FromChrono(ctx.deadline() - SteadyTime()));
    }
    own_strand->streak = 0;
    Park({&ctx, sleeping ? nullptr : &ready, sleeping ? nullptr : lock.mutex(),
          Activity::OwnSleeps()});
    lock.lock();
  }
}

void Scheduler::WaitUntil(const Context& ctx, const std::function<bool()>& ready,
                          Activity::Sleep sort) {
  Rejoin();
  if (ctx.done() || (ready && ready())) return;
  own_strand->streak = 0;
  Park({.ctx = &ctx, .ready = ready ? &ready : nullptr, .sort = sort});
}

void Scheduler::AwaitRest(const Context& ctx, const std::function<bool()>& sooner) {
  Rejoin();
  awaits_rest_ = true;
  WaitUntil(ctx, sooner);
  awaits_rest_ = false;
}

void Scheduler::Yield() {
  Pace(10);
  Park({});
}

void Scheduler::Pace(int weight) {
  Rejoin();
  own_strand->streak += weight;
  if (own_strand->streak < kLongestStreak) return;
  own_strand->streak = 0;
  const Context moment = Context().WithTimeout(absl::Milliseconds(200));
  Park({.ctx = &moment, .sort = Activity::Sleep::kWork});
}

void Scheduler::Park(const Strand::Awaited& awaited) {
  Strand& self = *own_strand;
  // Another thread's predicate waits. The watchdog will say so.
  if (Strand::PhaseOf(self.pulse) == Strand::kChoosing) StandStill();
  self.awaited = awaited;
  self.parked_at = steps_;
  if (self.role.is_scenario) {
    first_parked_ = SteadyTime();
  } else if (self.order.Chance(reshuffle_)) {
    self.priority = self.order.Next();
  }
  if (PassOn(self) != &self) self.baton.Take();
  self.awaited = {};
  SetPhase(self, Strand::kRunning);
}

Strand* Scheduler::PassOn(Strand& self) {
  SetPhase(self, Strand::kChoosing);
  Strand* const next = living_.empty() ? nullptr : Choose();
  if (!SetPhase(self, Strand::kParked)) StandStill();
  holder_ = next;
  if (next == nullptr) {
    End(/*abandoned=*/!living_.empty());
  } else if (next != &self) {
    next->baton.Give();
  }
  return next;
}

Strand* Scheduler::Choose() {
  while (true) {
    if (++steps_ - progress_ > options_.max_steps && !Complain(Trouble::kEndless)) return nullptr;
    if (Strand* const next = Pick()) return next;
    if (awaits_rest_) return &strands_.front();
    if (PassTime()) continue;
    const bool some_away = std::ranges::any_of(living_, [](const Strand* strand) {
      return Strand::PhaseOf(strand->pulse) == Strand::kAway;
    });
    if (some_away ? !AwaitReturn() : Pick() == nullptr && !Complain(Trouble::kStalled)) {
      return nullptr;
    }
  }
}

Strand* Scheduler::Pick() {
  const bool fair = steps_ % kFairStep == 0;
  const Context::TimePoint now = SteadyTime();
  Strand* best = nullptr;
  for (Strand* strand : living_) {
    const Strand::Phase phase = Strand::PhaseOf(strand->pulse);
    if (phase == Strand::kAway) continue;
    const bool better = best == nullptr || (fair ? strand->parked_at < best->parked_at
                                                 : strand->priority > best->priority);
    if (better && CanRun(*strand, now)) best = strand;
  }
  return best;
}

bool Scheduler::CanRun(const Strand& strand, Context::TimePoint now) const {
  const Role& part = strand.role;
  if (part.paused != nullptr && *part.paused && part.backstage == 0) return false;
  const auto& [ctx, ready, mutex, sort] = strand.awaited;
  if (ctx == nullptr) return true;
  if (mutex != nullptr && !mutex->try_lock()) return false;
  bool can = ctx->deadline() <= now || ctx->stop_token().stop_requested();
  if (!can && ready != nullptr) {
    const Backstage asking;
    try {
      can = (*ready)();
    } catch (...) {
      can = true;  // It will throw again on its own thread.
    }
  }
  if (mutex != nullptr) mutex->unlock();
  return can;
}

bool Scheduler::PassTime() {
  const Context::TimePoint now = SteadyTime();
  Context::TimePoint next = Context::TimePoint::max();
  for (const Strand* strand : living_) {
    if (strand->awaited.deadline() > now) next = std::min(next, strand->awaited.deadline());
  }
  const Context::TimePoint own = strands_.front().awaited.deadline();
  const bool has_own = own != Context::TimePoint::max();
  if (next > (has_own ? std::max(own, first_parked_) : first_parked_) + kLongestWait) return false;
  elapsed_ = std::chrono::nanoseconds(next - start_).count();
  return true;
}

bool Scheduler::Complain(Trouble trouble) {
  if (std::exchange(complained_, true)) return false;
  progress_ = steps_;
  first_parked_ = SteadyTime();
  options_.on_trouble(trouble, strands_.front().role);
  return true;
}

void Scheduler::End(bool abandoned) {
  const std::lock_guard lock(mutex_);
  abandoned_ = abandoned;
  over_.notify_one();
}

absl::Time Scheduler::NextOwed(bool of_programs_only) const {
  Context::TimePoint next = Context::TimePoint::max();
  for (const Strand* strand : living_) {
    if (strand->awaited.sort == Activity::Sleep::kRest) continue;
    if (of_programs_only && strand->role.life == nullptr) continue;
    next = std::min(next, strand->awaited.deadline());
  }
  if (next == Context::TimePoint::max()) return absl::InfiniteFuture();
  return kFirstMoment + absl::FromChrono(next - start_);
}

int Scheduler::WorkUnderWay() const {
  for (const Strand* strand : living_) {
    const bool parked = Strand::PhaseOf(strand->pulse) == Strand::kParked;
    if (parked && strand->role.work != 0) return strand->role.work;
  }
  return 0;
}

bool Scheduler::AnyAtRead() const {
  return std::ranges::any_of(living_, [](const Strand* strand) {
    return Strand::PhaseOf(strand->pulse) == Strand::kParked && strand->role.at_read;
  });
}

bool Scheduler::HasStrayThreads() const {
  std::vector<pid_t> known;  // 0 for one that has yet to say.
  for (const Strand& strand : strands_) known.push_back(strand.id);
  const auto unknown = std::ranges::count_if(
      MembersOfFamily(family_), [&](pid_t id) { return std::ranges::count(known, id) == 0; });
  return unknown > std::ranges::count(known, 0);
}

}  // namespace keelson::testing::simulation
