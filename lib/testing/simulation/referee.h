// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>

#include "testing/simulation/diagnosis.h"
#include "testing/simulation/stage.h"

namespace keelson::testing::simulation {

// Judges a run: the scenario's checks, and those that nobody has to ask for.
class Referee {
 public:
  // What Settle needs to know of the programs.
  struct Programs {
    // The name of one that is down or is still stopping, or empty.
    std::function<std::string()> unsteady;
    // Gives faults a last chance, when all is at rest. True if one struck.
    std::function<bool()> disrupt;
  };

  explicit Referee(Stage& stage) : stage_(stage), limits_(stage.options.settle) {}

  void Always(std::string name, std::function<absl::Status()> check);
  void Check();
  void DropChecks() { checks_.clear(); }

  void NoteWrite(const Change& change, bool touch);
  void NoteReconcile(const std::string& key);

  void Settle(const Programs& programs);
  // Says what it is that keeps going.
  void FailUnsettled(std::string_view how);

 private:
  struct NamedCheck {
    std::string name;
    std::function<absl::Status()> run;
  };

  Diagnosis Diagnose() const;
  bool FailIfFight(absl::Duration spacing);
  // Now, if nothing is left to do.
  absl::Time NextLook(bool looks_ahead, bool busy);
  // Of the first object whose deletion is overdue, or empty.
  std::string StuckDeletion();

  Stage& stage_;
  const SettleOptions& limits_;
  std::deque<NamedCheck> checks_;
  bool checking_ = false;
  std::map<std::string, RecordPtr> unexamined_;  // By key: what may be being deleted.
};

}  // namespace keelson::testing::simulation
