// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <deque>

#include "testing/simulation/life.h"

namespace keelson::testing::simulation {

// Keeps one program running, as a kubelet would, until the stage is closed.
class Supervisor {
 public:
  Supervisor(Stage& stage, ProgramFacts program);
  Supervisor(const Supervisor&) = delete;

  const std::string& name() const { return program_.name; }
  bool has_started() const { return !lives_.empty() && lives_.front().is_set_up(); }
  // Null while the program is down, or beside a former life.
  Life* steady_life();

 private:
  void Supervise(const Context& ctx);

  Stage& stage_;
  ProgramFacts program_;
  std::deque<Life> lives_;
  Thread thread_;
};

}  // namespace keelson::testing::simulation
