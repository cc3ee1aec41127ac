// SPDX-License-Identifier: Apache-2.0
#include "testing/simulation/run.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/strings.h"
#include "testing/simulation/narration.h"
#include "testing/simulation/observed_storage.h"
#include "testing/simulation/requests.h"

namespace keelson::testing::simulation {
namespace {

constexpr absl::Duration kLongestAwait = absl::Minutes(20);
constexpr std::uint64_t kStepsPerWrite = 300;

Failure Blocked(std::string_view who) {
  return {"blocked",
          Cat(who,
              " blocks on something of its own, such as a mutex, a condition variable, a future, a "
              "socket or a sleep. Only one thread runs at a time, so wait through a Context, and "
              "use a keelson::SlowMutex for a lock that is held across a request"),
          /*unfit=*/true};
}

}  // namespace

Run::Run(std::shared_ptr<Setting> setting, const Recipe& recipe)
    : setting_(std::move(setting)),
      recipe_(recipe),
      world_(&stage_, &referee_, recipe.coarse),
      stage_(setting_->options, recipe,
             {.dice = Dice(recipe.seed).For("threads"),
              .world = world_,
              .stacks = setting_->stacks,
              .patience = setting_->options.patience,
              .max_steps = kStepsPerWrite * std::max(setting_->options.settle.max_writes, 1000),
              .on_trouble = std::bind_front(&Run::OnTrouble, this)}),
      referee_(stage_),
      pauses_(Dice(recipe.seed).For("pauses")),
      choices_(Dice(recipe.seed).For("choices")) {}

Outcome Run::Make(const std::shared_ptr<Setting>& setting, const Recipe& recipe) {
  std::unique_ptr<Run> run(new Run(setting, recipe));
  Stage& stage = run->stage_;
  const bool ended = stage.scheduler.Run(std::bind_front(&Run::Perform, run.get()));
  stage.door->Close();
  Outcome outcome{{recipe.seed, /*scripted=*/true, stage.faults.struck(), recipe.coarse},
                  std::move(stage.story),
                  stage.failure(),
                  run->blocked_at_read_};
  if (stage.door->saw_stranger()) {
    outcome.failure = {"stray",
                       "a thread of the code's own made a request, and the simulation cannot run "
                       "it in its turn. Use a Manager's task or a keelson::Thread",
                       /*unfit=*/true};
  }
  if (!ended && !outcome.failure) outcome.failure = Blocked("the predicate of a wait");
  if (!ended) std::ignore = run.release();  // Its threads still use it.
  return outcome;
}

void Run::Perform() {
  Scheduler& scheduler = stage_.scheduler;
  const absl::Status started = scheduler.CallOut([&] { env_ = NewEnv(setting_->options.env); });
  if (!started.ok()) return stage_.Fail({"env", Cat(started.message()), /*unfit=*/true});
  scheduler.AwaitRest(stage_.until_halt());
  performing_ = true;
  stage_.Disturb();
  stage_.faults.Arm(stage_.Now());

  Simulation simulation(*this);
  const absl::Status result = scheduler.CallOut([&] { return setting_->scenario(simulation); });
  performing_ = false;
  if (!result.ok()) {
    stage_.Fail({Cat("scenario ", static_cast<int>(result.code())),
                 Cat("the scenario failed: ", result.message())});
  }
  stage_.Close();
  scheduler.NoteProgress();
  scheduler.WaitUntil(stage_.until_halt(), nullptr);
  referee_.DropChecks();
  env_.reset();
  programs_.clear();
}

void Run::Start(std::string name, Program::SetUp set_up, ProgramOptions options) {
  const Scheduler::Turn turn(stage_.scheduler);
  const int index = static_cast<int>(programs_.size());
  const bool taken = name.empty() || name == kTestLane || name == kClusterLane ||
                     std::ranges::count(programs_, name, &Supervisor::name) > 0;
  if (taken) Append(name, "-", index + 1);
  auto connect = [this, index, user = options.user](const Middleware& in_front) {
    return HostProgram(*env_, user, Cat("simulated-", index + 1), in_front);
  };
  const Supervisor& program = programs_.emplace_back(
      stage_, ProgramFacts{index, std::move(name), std::move(set_up), std::move(options), connect});
  stage_.faults.Arm(stage_.Now());
  stage_.scheduler.WaitUntil(stage_.until_halt(),
                             [&] { return program.has_started() || stage_.failure(); });
  Verdict().IgnoreError();
  owes_a_pause_ = true;
}

void Run::OnTrouble(Scheduler::Trouble trouble, const Role& culprit) {
  const std::string who = ActorOf(Stage::LaneOf(culprit), culprit.worker);
  switch (trouble) {
    case Scheduler::Trouble::kBlocked:
      blocked_at_read_ |= !stage_.failure() && stage_.scheduler.AnyAtRead();
      stage_.Fail(Blocked(who));
      break;
    case Scheduler::Trouble::kSpinning:
      stage_.Fail({"blocked",
                   Cat(who,
                       " spins: it blocks the simulation with a loop of its own. Only one "
                       "thread runs at a time, so wait through a Context"),
                   /*unfit=*/true});
      break;
    case Scheduler::Trouble::kStalled:
      stage_.Fail({"stalled", performing_ ? "the scenario waits for something that never comes"
                                          : "a thread does not stop when its Context ends"});
      given_up_.request_stop();
      break;
    case Scheduler::Trouble::kEndless:
      referee_.FailUnsettled("after very many steps");
      given_up_.request_stop();
      break;
  }
}

absl::Status Run::Verdict() {
  if (stage_.failure()) stage_.scheduler.WaitUntil(stage_.until_halt(), nullptr);
  return stage_.status();
}

// Not at all, for a few steps, until they rest, or for a while.
void Run::LetOthersRun(const Context& ctx) {
  Scheduler& scheduler = stage_.scheduler;
  const Context patient = stage_.until_halt();
  Dice dice(pauses_.Next());
  const std::uint64_t way = dice.Below(10);
  if (way < 3) return;
  if (way < 7) {
    const std::size_t until = stage_.story.steps.size() + static_cast<int>(dice.Between(1.0, 40.0));
    return scheduler.AwaitRest(patient, [&] { return stage_.story.steps.size() >= until; });
  }
  if (way < 9) return scheduler.AwaitRest(patient);
  const absl::Duration allowed = absl::FromChrono(ctx.deadline() - Context::Now()) / 2;
  scheduler.WaitUntil(
      patient.WithTimeout(std::min(dice.Between(absl::Milliseconds(1), absl::Seconds(2)), allowed)),
      nullptr);
}

void Run::AroundRequest(const Context& ctx, bool writes, const std::function<void()>& make) {
  if (!performing_) return make();
  stage_.scheduler.Pace(20);
  if (std::exchange(owes_a_pause_, false)) LetOthersRun(ctx);
  while (stage_.Now() < stage_.warm_at && !stage_.failure()) {
    stage_.scheduler.WaitUntil(Context().WithTimeout(stage_.warm_at - stage_.Now()), nullptr);
  }
  if (writes) {
    stage_.Disturb();
    stage_.faults.Arm(stage_.Now());
    for (Supervisor& program : programs_) {
      if (Life* life = program.steady_life()) life->MayCrash("test", "before the test writes", 1);
    }
    owes_a_pause_ = true;
  }
  make();
  Verdict().IgnoreError();
}

std::shared_ptr<Storage> Run::Observe(std::shared_ptr<Storage> storage) {
  const auto outruns = [this, door = stage_.door](std::string_view key) {
    if (!door->Admits()) return false;
    const Scheduler::Turn turn(stage_.scheduler);
    const Role& role = Scheduler::role();
    // An update between the two writes of a deletion would end that deletion itself.
    return !role.target.empty() && !role.stored && key.ends_with(Cat("/", role.target_name)) &&
           role.life->IsOutrun();
  };
  const auto written = [this, door = stage_.door](const Change& change, bool touch) {
    if (!door->Admits()) return;
    const Scheduler::Turn turn(stage_.scheduler);
    if (performing_) referee_.NoteWrite(change, touch);
  };
  return ObservedStorage(std::move(storage), {outruns, written});
}

std::shared_ptr<http::Handler> Run::Front(std::shared_ptr<http::Handler> server) {
  return FrontOfEnv(stage_, std::bind_front(&Run::AroundRequest, this), std::move(server));
}

Context Run::ContextOfAwait() const { return stage_.until_halt().WithTimeout(kLongestAwait); }

absl::Status Run::CheckIsScenario() const {
  if (stage_.door->Admits() && Scheduler::role().is_scenario && Scheduler::role().backstage == 0) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError("only the scenario itself can wait for a simulation");
}

absl::Status Run::Settle() {
  KEELSON_RETURN_IF_ERROR(CheckIsScenario());
  const Scheduler::Turn turn(stage_.scheduler);
  owes_a_pause_ = false;
  stage_.Disturb();
  const auto unsteady = [this] {
    const auto down = std::ranges::find(programs_, nullptr, &Supervisor::steady_life);
    return down != programs_.end() ? down->name() : std::string();
  };
  const auto disrupt = [this] {
    bool struck = false;
    for (Supervisor& program : programs_) {
      Life& life = *program.steady_life();
      struck |= life.MayRestart() || life.MayCrash("rest", "at rest", 1);
    }
    return struck;
  };
  referee_.Settle({unsteady, disrupt});
  stage_.Tell({.text = "finds all settled"});
  stage_.faults.Arm(stage_.Now());
  return Verdict();
}

absl::Status Run::RunFor(absl::Duration duration) {
  KEELSON_RETURN_IF_ERROR(CheckIsScenario());
  const Scheduler::Turn turn(stage_.scheduler);
  const Context ctx = stage_.until_halt();
  owes_a_pause_ = false;
  stage_.Tell({.text = Cat("lets ", absl::FormatDuration(duration), " pass")});
  const absl::Time end = stage_.Now() + absl::Ceil(duration, absl::Nanoseconds(1));
  while (stage_.Now() < end && !stage_.failure()) {
    stage_.Disturb();
    stage_.faults.Arm(stage_.Now());
    stage_.scheduler.WaitUntil(ctx.WithTimeout(std::min(end - stage_.Now(), absl::Minutes(5))),
                               nullptr);
  }
  stage_.scheduler.AwaitRest(ctx);
  return Verdict();
}

}  // namespace keelson::testing::simulation

namespace keelson::testing {

Env& Simulation::env() const { return *run_.env_; }

void Simulation::Start(std::string name, Program::SetUp set_up, ProgramOptions options) {
  run_.Start(std::move(name), std::move(set_up), std::move(options));
}

void Simulation::Always(std::string name, std::function<absl::Status()> check) {
  const simulation::Scheduler::Turn turn(run_.stage_.scheduler);
  run_.referee_.Always(std::move(name), std::move(check));
}

absl::Status Simulation::Settle() { return run_.Settle(); }

absl::Status Simulation::Call(std::string_view what, const std::function<absl::Status()>& effect) {
  return run_.world_.Call(what, effect);
}

std::uint64_t Simulation::seed() const { return run_.recipe_.seed; }

int Simulation::Choose(int count) {
  return static_cast<int>(run_.choices_.Below(std::max(count, 1)));
}

}  // namespace keelson::testing
