// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <string_view>

#include "base/simulated.h"
#include "testing/simulation/referee.h"
#include "testing/simulation/stage.h"

namespace keelson::testing::simulation {

// Takes what controllers tell of themselves to the story, and to the Life that they are part of.
class World final : public SimulatedWorld {
 public:
  // Uses neither until the run begins.
  World(Stage* stage, Referee* referee, bool coarse)
      : stage_(stage), referee_(referee), coarse_(coarse) {}

  void BeginTask(std::string_view name) override;
  void BeginWork(std::string_view queue, std::string_view key) override;
  void EndWork(const absl::Status& outcome) override;
  void ExpectWork(absl::Time time) override;
  bool BeforeCacheRead() override;
  void GotFromCache(const Seen& object) override;
  void ListedFromCache(std::string_view kind, std::size_t count, std::uint64_t as_of) override;
  bool AgesNextList(std::string_view kind) override;
  absl::Status BeforeEvent(const Context& ctx, const Seen& object, bool deleted) override;

  // As Simulation::Call.
  absl::Status Call(std::string_view what, const std::function<absl::Status()>& effect);

 private:
  Stage* const stage_;
  Referee* const referee_;
  const bool coarse_;
  int works_ = 0;
};

}  // namespace keelson::testing::simulation
