// SPDX-License-Identifier: Apache-2.0
//
// The part of a Scheduler that runs on real time, and notices a thread that keeps the baton.
#include <algorithm>
#include <chrono>
#include <thread>

#include "testing/simulation/scheduler.h"

namespace keelson::testing::simulation {
namespace {

constexpr absl::Duration kWatchdogTick = absl::Milliseconds(20);
constexpr int kComputingFactor = 5;

}  // namespace

// It counts its own looks, and not the time between them, so that neither a loaded machine nor a
// debugger makes it lose patience.
void Scheduler::Watch() {
  absl::Duration patience = options_.patience;
  const Strand* suspect = nullptr;
  std::uint64_t last_pulse = 0;
  absl::Duration asleep;
  std::optional<absl::Duration> computed_before;
  std::unique_lock lock(mutex_);
  while (!over_.wait_for(lock, absl::ToChronoMilliseconds(kWatchdogTick),
                         [this] { return abandoned_.has_value(); })) {
    Strand* const holder = holder_;
    if (holder == nullptr) continue;
    const std::uint64_t pulse = holder->pulse;
    if (holder != suspect || pulse != last_pulse || Strand::PhaseOf(pulse) == Strand::kParked) {
      suspect = holder;
      last_pulse = pulse;
      asleep = absl::ZeroDuration();
      computed_before.reset();
      continue;
    }
    const ThreadSample sample = SampleThread(holder->id);
    if (sample.asleep) asleep += kWatchdogTick;
    computed_before = computed_before.value_or(sample.computed);
    const bool spins = sample.computed - *computed_before > kComputingFactor * options_.patience;
    if ((spins || asleep > patience) &&
        TakeBaton(*holder, pulse, spins ? Trouble::kSpinning : Trouble::kBlocked)) {
      patience = options_.patience / 10;  // The run has failed, and only has to end.
    }
  }
}

bool Scheduler::TakeBaton(Strand& holder, std::uint64_t pulse, Trouble trouble) {
  const Strand::Phase phase = Strand::PhaseOf(pulse);
  if (!holder.pulse.compare_exchange_strong(pulse, pulse - phase + Strand::kAway)) return false;
  if (phase == Strand::kChoosing) {
    abandoned_ = true;  // A predicate blocks, and nothing can go on.
    return true;
  }
  const Role& was = holder.role;
  const Role culprit{.life = was.life, .worker = was.worker, .is_scenario = was.is_scenario};
  Strand& relief =
      Add(options_.dice, {}, [this, trouble, culprit] { options_.on_trouble(trouble, culprit); });
  holder_ = &relief;
  relief.baton.Give();
  return true;
}

// What such a thread was blocked on has usually gone with the programs.
bool Scheduler::AwaitReturn() const {
  const auto away = [this] {
    return std::ranges::count_if(living_, [](const Strand* strand) {
      return Strand::PhaseOf(strand->pulse) == Strand::kAway;
    });
  };
  const auto before = away();
  for (absl::Duration waited; waited < options_.patience; waited += kWatchdogTick) {
    if (before == 0 || away() < before) return true;
    holder_.load()->pulse += Strand::kBeat;
    std::this_thread::sleep_for(absl::ToChronoMilliseconds(kWatchdogTick));
  }
  return false;
}

}  // namespace keelson::testing::simulation
