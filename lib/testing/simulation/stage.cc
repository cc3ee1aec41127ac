// SPDX-License-Identifier: Apache-2.0
#include "testing/simulation/stage.h"

#include <utility>

#include "base/strings.h"
#include "keelson/apiserver/middleware.h"
#include "keelson/meta/errors.h"
#include "testing/simulation/life.h"

namespace keelson::testing::simulation {

bool Door::Admits() {
  if (simulated_system != nullptr && simulated_system == scheduler_) return true;
  saw_stranger_ = true;
  return false;
}

std::optional<http::Response> Door::Refusal(const http::Request& request) {
  if (Admits()) return std::nullopt;
  return StatusReply(request, InternalError("this thread is not one of the simulation's"));
}

std::string Stage::LaneOf(const Role& role) {
  if (role.life != nullptr) return role.life->lane();
  return role.is_scenario ? kTestLane : kClusterLane;
}

void Stage::Tell(Step step) {
  if (closed_.stop_requested()) return;
  const Role& role = Scheduler::role();
  const std::string own = LaneOf(role);
  if (step.lane.empty()) step.lane = own;
  if (step.lane == own) {
    step.worker = role.worker;
    step.work = role.work;
  }
  step.time = scheduler.elapsed();
  story.Add(std::move(step));
}

void Stage::Disturb() {
  unrest = {.first_step = story.steps.size(), .changed = Now()};
  scheduler.NoteProgress();
}

void Stage::Stir(int Unrest::* count, const std::string& key) {
  const int repeats_of_a_loop = count == &Unrest::writes ? 8 : 24;
  unrest.churns |= ++(unrest.*count) > options.settle.max_writes / 4;
  const int repeats = ++unrest.repeats[key];
  unrest.churns |= repeats > repeats_of_a_loop;
  // A timer may break it too, such as that of an informer's next try.
  if (repeats > 100) scheduler.Spend(absl::Milliseconds(10));
}

bool Stage::Endure(const Context& ctx, absl::Duration duration) {
  Disturb();
  scheduler.WaitUntil(
      ctx.WithTimeout(duration), [this] { return unrest.churns; }, Activity::Sleep::kWork);
  Disturb();
  return !ctx.done();
}

void Stage::Fail(Failure cause) {
  if (failure_) return;
  if (!cause.unfit && scheduler.HasStrayThreads()) {
    cause = {"stray",
             Cat("the code has started a thread that the simulation cannot run or wait for. Use a "
                 "Manager's task or a keelson::Thread. Perhaps only for that reason, ",
                 cause.text),
             /*unfit=*/true};
  }
  failure_ = std::move(cause);
  Close();
}

absl::Status Stage::status() const {
  return failure_ ? absl::AbortedError(failure_->text) : absl::OkStatus();
}

void Stage::Close() {
  closed_.request_stop();
  CountProgram(0);
}

void Stage::CountProgram(int change) {
  programs_ += change;
  if (programs_ == 0 && closed_.stop_requested()) halted_.request_stop();
}

}  // namespace keelson::testing::simulation
