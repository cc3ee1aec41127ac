// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <utility>

#include "testing/env_host.h"
#include "testing/simulation/referee.h"
#include "testing/simulation/supervisor.h"
#include "testing/simulation/world.h"

namespace keelson::testing::simulation {

// What the runs of one Simulate share. One that is abandoned keeps it.
struct Setting {
  Setting(SimulationOptions given, Scenario play)
      : options(std::move(given)), scenario(std::move(play)) {}

  const SimulationOptions options;
  const Scenario scenario;
  Stacks stacks;
};

struct Outcome {
  Recipe recipe;  // Has the faults that struck.
  Story story;
  std::optional<Failure> failure;
  // A thread blocked while another had given up its turn at a cache, perhaps under a lock.
  bool blocked_at_read = false;
};

// One call of the scenario, in a new Env.
class Run final : private EnvHost {
 public:
  // Blocks.
  static Outcome Make(const std::shared_ptr<Setting>& setting, const Recipe& recipe);

 private:
  friend class testing::Simulation;

  Run(std::shared_ptr<Setting> setting, const Recipe& recipe);

  void Perform();
  void Start(std::string name, Program::SetUp set_up, ProgramOptions options);
  void OnTrouble(Scheduler::Trouble trouble, const Role& culprit);
  absl::Status CheckIsScenario() const;
  // These three are for the scenario's thread.
  void AroundRequest(const Context& ctx, bool writes, const std::function<void()>& make);
  void LetOthersRun(const Context& ctx);
  absl::Status Verdict();

  std::shared_ptr<Storage> Observe(std::shared_ptr<Storage> storage) override;
  std::shared_ptr<http::Handler> Front(std::shared_ptr<http::Handler> server) override;
  Context context() const override { return Context(given_up_.get_token()); }
  Context ContextOfAwait() const override;
  absl::Status Settle() override;
  absl::Status RunFor(absl::Duration duration) override;

  const std::shared_ptr<Setting> setting_;
  const Recipe recipe_;
  World world_;
  Stage stage_;
  Referee referee_;
  Dice pauses_;
  Dice choices_;
  bool performing_ = false;  // The Env has started, and the scenario has not returned.
  bool owes_a_pause_ = false;
  bool blocked_at_read_ = false;
  std::stop_source given_up_;
  std::optional<Env> env_;
  std::deque<Supervisor> programs_;
};

}  // namespace keelson::testing::simulation
