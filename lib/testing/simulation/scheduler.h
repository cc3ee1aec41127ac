// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "base/guarded.h"
#include "base/simulated.h"
#include "testing/simulation/strand.h"

namespace keelson::testing::simulation {

// Real threads, of which only the one with the baton runs. It passes that on when it waits or
// yields: to the thread of the highest priority that can run, where priorities are random and are
// now and then drawn again, as in PCT. So a thread can fall far behind the others. When none can
// run, time jumps to the next deadline.
//
// The baton guards all of a run's state. A thread that blocks on something of its own loses it, and
// so whatever touches that state after a user's code has run needs a Turn.
class Scheduler final : public SimulatedSystem {
 public:
  enum class Trouble {
    kBlocked,   // On something of its own.
    kSpinning,  // It computes, and never waits.
    kStalled,   // The first thread waits for what never comes.
    kEndless,   // Too many steps since NoteProgress.
  };
  struct Options {
    Dice dice;
    SimulatedWorld& world;
    Stacks& stacks;
    absl::Duration patience;
    std::uint64_t max_steps = 0;
    // Must end the run, and not wait. If that does not help, the run is abandoned.
    std::function<void(Trouble, const Role&)> on_trouble;
  };

  // Waits for the baton, if this thread has lost it.
  class Turn {
   public:
    explicit Turn(Scheduler& scheduler) : scheduler_(scheduler) { scheduler_.Rejoin(); }
    Turn(const Turn&) = delete;
    ~Turn() { scheduler_.Rejoin(); }

   private:
    Scheduler& scheduler_;
  };

  // Calls a user's code, which may block or throw.
  template <typename Function>
  absl::Status CallOut(const Function& function) {
    const Turn turn(*this);
    return Guarded(function);
  }

  class Backstage {
   public:
    Backstage() { ++role().backstage; }
    Backstage(const Backstage&) = delete;
    ~Backstage() { --role().backstage; }
  };

  explicit Scheduler(Options options);

  // Runs `first`, and all that it starts, to their end, and watches over them. False if they were
  // abandoned, and this object must then never be destroyed.
  bool Run(std::function<void()> first);

  // The rest is for the run's own threads.
  static Role& role();
  absl::Duration elapsed() const { return absl::Nanoseconds(elapsed_.load()); }
  static bool KeepsBaton();
  void Rejoin();

  void Yield();
  // Counts something that is done without waiting. After very many, a moment passes, so that a loop
  // that polls gets to see a change.
  void Pace(int weight);
  // Until `ctx` ends or `ready`, which the baton guards, holds.
  void WaitUntil(const Context& ctx, const std::function<bool()>& ready,
                 Activity::Sleep sort = Activity::Sleep::kRest);
  // Likewise, or until no other thread can run without time passing. For the first thread.
  void AwaitRest(const Context& ctx, const std::function<bool()>& sooner = nullptr);
  // Lets time pass although threads can run.
  void Spend(absl::Duration time) { elapsed_ += absl::ToInt64Nanoseconds(time); }
  void NoteProgress() { progress_ = steps_; }

  // When the next retry, or the next sleep in the middle of some work, ends. InfiniteFuture if
  // there is none.
  absl::Time NextOwed(bool of_programs_only) const;
  // Numbers a program's reconcile that waits, or is 0.
  int WorkUnderWay() const;
  bool AnyAtRead() const;
  // Whether the run's threads have started one that is no Thread, and is still there.
  bool HasStrayThreads() const;

  Context::TimePoint SteadyTime() const override;
  absl::Time WallTime() const override;
  std::uint64_t Random() override;
  void Start(std::function<void()> body) override;
  bool Wait(const Context& ctx, std::unique_lock<std::mutex>& lock,
            const std::function<bool()>& ready, bool sleeping) override;

 private:
  Strand& Add(Dice dice, Role role, std::function<void()> body);
  void Park(const Strand::Awaited& awaited);
  // Returns the thread that has the baton now. Null if the run is over.
  Strand* PassOn(Strand& self);
  Strand* Choose();
  Strand* Pick();
  bool CanRun(const Strand& strand, Context::TimePoint now) const;
  // False if it would have to go further than the first thread is allowed to wait.
  bool PassTime();
  bool Complain(Trouble trouble);
  void End(bool abandoned);

  // These are the watchdog's.
  bool AwaitReturn() const;
  void Watch();
  bool TakeBaton(Strand& holder, std::uint64_t pulse, Trouble trouble);

  const Options options_;
  const std::string family_;
  const Context::TimePoint start_ = Context::Now();
  const double reshuffle_;
  std::atomic<std::int64_t> elapsed_ = 0;

  std::deque<Strand> strands_;  // The first is the scenario's.
  std::vector<Strand*> living_;
  std::vector<Strand*> ended_;  // To be joined.
  std::atomic<Strand*> holder_ = nullptr;
  std::uint64_t steps_ = 0;
  std::uint64_t progress_ = 0;
  bool awaits_rest_ = false;
  Context::TimePoint first_parked_ = start_;
  bool complained_ = false;

  std::mutex mutex_;
  std::condition_variable over_;
  std::optional<bool> abandoned_;
};

}  // namespace keelson::testing::simulation
