// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "keelson/base/thread.h"
#include "testing/program_state.h"
#include "testing/simulation/stage.h"

namespace keelson::testing::simulation {

// What stays the same through all the lives of a program.
struct ProgramFacts {
  int index = 0;
  std::string name;
  Program::SetUp set_up;
  ProgramOptions options;
  // Gives a life its way to the server, behind whatever it puts in front.
  std::function<ProgramHost(const Middleware&)> connect;
  absl::Duration lease;  // Of the last that it wrote.
};

// A request, or a call to something outside.
struct Crossing {
  std::string target;  // As a Fault has it.
  std::string text;
  bool writes = false;
  double weight = 1;
};

// One process of a program, from its start to its end, and the faults that hit it.
class Life {
 public:
  enum class Fate {
    kGoesOn,
    kRefused,
    kCut,       // The program is dead, or its connection broke.
    kInFlight,  // It was paused after sending, so the request arrives whatever its Context says.
  };

  // Starts it.
  Life(Stage& stage, ProgramFacts& program, int number);
  Life(const Life&) = delete;

  // Kills it, and waits for its threads.
  void Join() {
    thread_ = {};
    waker_ = {};
  }

  const std::string& lane() const { return lane_; }
  bool is_set_up() const { return set_up_; }
  bool paused() const { return paused_; }
  bool dead() const { return stop_.stop_requested(); }
  bool met_fault() const { return met_fault_; }
  // What its Manager returned, once that has ended. Its webhooks are served until Release.
  const std::optional<absl::Status>& ending() const { return ending_; }
  // Set if it crashed.
  const std::optional<absl::Duration>& downtime() const { return downtime_; }
  void Release() { released_ = true; }

  // Whether this thread's requests are its own, and not a webhook's or another's on its client.
  bool IsActing() const;

  // The rest may let a fault strike, and is for its own threads, except for the first two.
  bool MayCrash(std::string_view target, std::string_view when, double weight);
  bool MayRestart();
  Fate Before(const Crossing& crossing);
  // False if no reply arrives.
  bool After(const Crossing& crossing);
  // Whether another writer gets to the object of this thread's request first.
  bool IsOutrun();
  absl::Status BeforeEvent(const Context& ctx, std::string_view kind, Revision version);
  bool AgesNextList(std::string_view kind);
  void NoteLease(const Record& written);

 private:
  // A watch that is behind brings these changes one by one, so that each state is acted on.
  struct Backlog {
    Revision through = 0;
    absl::Duration hold;  // Before the first.
    bool sheltered = false;
  };

  void Live(const Context& ctx);
  std::optional<Dice> Hit(Fault::Sort sort, std::string_view target, double weight);
  void TellFault(std::string text);
  void Crash(Dice dice, std::string_view when);
  void Kill();
  bool MayPause(Fault::Sort sort, const Crossing& crossing);
  absl::Status Hold(const Context& ctx, absl::Duration duration);
  absl::Status FallBehind(const Context& ctx, std::string_view kind);

  Stage& stage_;
  ProgramFacts& program_;
  const int number_;
  const std::string lane_;
  std::stop_source stop_;
  bool set_up_ = false;
  bool leads_ = false;
  bool paused_ = false;
  bool replaced_ = false;
  bool released_ = false;
  bool met_fault_ = false;
  absl::Time sheltered_until_ = absl::InfinitePast();
  std::optional<absl::Status> ending_;
  std::optional<absl::Duration> downtime_;
  std::map<std::string, Backlog, std::less<>> backlogs_;  // By kind.
  Thread waker_;
  Thread thread_;
};

}  // namespace keelson::testing::simulation
