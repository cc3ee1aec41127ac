// SPDX-License-Identifier: Apache-2.0
#include "testing/simulation/world.h"

#include <utility>

#include "absl/strings/numbers.h"
#include "base/strings.h"
#include "testing/simulation/life.h"

namespace keelson::testing::simulation {
namespace {

// Null unless this thread is a program's, and at its own work.
Life* ActingLife() {
  Life* const life = Scheduler::role().life;
  return life != nullptr && life->IsActing() ? life : nullptr;
}

Step StepAbout(Step::Sort sort, const SimulatedWorld::Seen& object) {
  Step step{.sort = sort,
            .kind = std::string(object.kind),
            .key = ObjectKey{std::string(object.namespace_), std::string(object.name)}.ToString()};
  if (!absl::SimpleAtoi(ToAbsl(object.version), &step.version)) step.version = 0;
  return step;
}

}  // namespace

void World::BeginTask(std::string_view name) {
  const Scheduler::Turn turn(stage_->scheduler);
  Scheduler::role().worker = name;
}

void World::BeginWork(std::string_view queue, std::string_view key) {
  const Scheduler::Turn turn(stage_->scheduler);
  Role& role = Scheduler::role();
  role.worker = queue.empty() ? "queue" : queue;
  if (role.life == nullptr) return;
  role.work = ++works_;
  stage_->Tell({.sort = Step::kWork, .key = std::string(key)});
  referee_->NoteReconcile(Cat(role.worker, " ", key));
}

void World::EndWork(const absl::Status& outcome) {
  const Scheduler::Turn turn(stage_->scheduler);
  if (Life* const life = ActingLife(); life != nullptr && !life->dead()) {
    if (IsNotYet(outcome)) {
      stage_->Tell({.text = Cat("has to wait: ", outcome.message())});
    } else if (!outcome.ok()) {
      stage_->Tell({.sort = Step::kError, .text = Cat("fails: ", outcome.message())});
    }
    life->MayCrash("work", "after a reconcile", 0.2);
  }
  Scheduler::role().work = 0;
}

void World::ExpectWork(absl::Time time) {
  const Role& role = Scheduler::role();
  if (role.life == nullptr || role.backstage > 0) return;
  // A thread that has lost the baton must not wait for it here, where it may hold a lock.
  if (!Scheduler::KeepsBaton()) return;
  const Scheduler::Turn turn(stage_->scheduler);
  stage_->agenda.emplace(time, stage_->Now());
}

bool World::BeforeCacheRead() {
  Role& role = Scheduler::role();
  if (role.backstage > 0) return false;
  const Scheduler::Turn turn(stage_->scheduler);
  const Life* const life = ActingLife();
  if (life == nullptr || coarse_) {
    stage_->scheduler.Pace(1);
  } else {
    role.at_read = true;
    stage_->scheduler.Yield();
    role.at_read = false;
  }
  return life != nullptr && !life->dead();
}

void World::GotFromCache(const Seen& object) {
  const Scheduler::Turn turn(stage_->scheduler);
  stage_->Tell(StepAbout(Step::kCacheGet, object));
}

void World::ListedFromCache(std::string_view kind, std::size_t count, std::uint64_t as_of) {
  const Scheduler::Turn turn(stage_->scheduler);
  stage_->Tell({.sort = Step::kCacheList,
                .text = Cat(count),
                .kind = std::string(kind),
                .version = static_cast<Revision>(as_of)});
}

bool World::AgesNextList(std::string_view kind) {
  const Scheduler::Turn turn(stage_->scheduler);
  Life* const life = ActingLife();
  return life != nullptr && life->AgesNextList(kind);
}

absl::Status World::BeforeEvent(const Context& ctx, const Seen& object, bool deleted) {
  if (Scheduler::role().life == nullptr || Scheduler::role().backstage > 0) return absl::OkStatus();
  const Scheduler::Turn turn(stage_->scheduler);
  Life* const life = ActingLife();
  if (life == nullptr) return absl::OkStatus();
  Step heard = StepAbout(Step::kEvent, object);
  KEELSON_RETURN_IF_ERROR(life->BeforeEvent(ctx, heard.kind, heard.version));
  heard.text = deleted ? "hears of the deletion of" : "hears of";
  heard.routine = true;
  stage_->Tell(std::move(heard));
  return absl::OkStatus();
}

absl::Status World::Call(std::string_view what, const std::function<absl::Status()>& effect) {
  if (!stage_->door->Admits()) return absl::InternalError("this thread is not the simulation's");
  if (Scheduler::role().backstage > 0) return effect();
  const Scheduler::Turn turn(stage_->scheduler);
  Life* const life = ActingLife();
  const Crossing crossing{"call", Cat("`", what, "`"), /*writes=*/true};
  const Life::Fate fate = life != nullptr ? life->Before(crossing) : Life::Fate::kGoesOn;
  if (fate == Life::Fate::kCut) return absl::CancelledError("the program has crashed");
  if (fate == Life::Fate::kRefused) {
    return absl::UnavailableError("the simulation injected this error");
  }
  absl::Status result = [&] {
    const Scheduler::Turn again(stage_->scheduler);
    const Scheduler::Backstage outside;
    return effect();
  }();
  stage_->Tell({.sort = Step::kCall,
                .text = Cat("calls ", crossing.text, result.ok() ? "" : ": ", result.message())});
  referee_->Check();
  if (life == nullptr || life->After(crossing)) return result;
  return absl::UnknownError("the reply was lost");
}

}  // namespace keelson::testing::simulation
