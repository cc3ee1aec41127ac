// SPDX-License-Identifier: Apache-2.0
//
// The faults of a Life that make its caches differ from the server.
#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "keelson/meta/errors.h"
#include "testing/simulation/life.h"

namespace keelson::testing::simulation {
namespace {

constexpr absl::Duration kShortestLag = absl::Milliseconds(300);
constexpr absl::Duration kLongestLag = absl::Seconds(20);
constexpr absl::Duration kBacklogPace = absl::Milliseconds(50);

}  // namespace

absl::Status Life::Hold(const Context& ctx, absl::Duration duration) {
  const Context alive = ctx.WithStop(stop_.get_token());
  stage_.Endure(alive, duration);
  return alive.status();
}

absl::Status Life::FallBehind(const Context& ctx, std::string_view kind) {
  const double weight = kind == "Lease" || kind == "Event" ? 0.05 : 1;
  if (std::optional<Dice> dice = Hit(Fault::kExpiry, kind, weight)) {
    const absl::Duration stall = dice->Between(kShortestLag, kLongestLag);
    TellFault(Cat("its watch of ", kind, " stalls for ", absl::FormatDuration(stall),
                  ", and then expires"));
    KEELSON_RETURN_IF_ERROR(Hold(ctx, stall));
    return MakeError(Reason::kExpired, "the simulation expired this watch");
  }
  std::optional<Dice> dice = Hit(Fault::kLag, kind, weight);
  if (!dice) return absl::OkStatus();
  const absl::Duration lag = dice->Between(kShortestLag, kLongestLag);
  TellFault(Cat("its watch of ", kind, " lags for ", absl::FormatDuration(lag)));
  KEELSON_RETURN_IF_ERROR(Hold(ctx, lag));
  const auto writes = stage_.history.find(kind);
  if (dice->Chance(0.5) && writes != stage_.history.end()) {
    backlogs_[std::string(kind)] = {.through = writes->second.back()};
  }
  return absl::OkStatus();
}

absl::Status Life::BeforeEvent(const Context& ctx, std::string_view kind, Revision version) {
  const auto behind = backlogs_.find(kind);
  if (behind != backlogs_.end() && version <= behind->second.through) {
    const absl::Duration pause = std::exchange(behind->second.hold, {}) + kBacklogPace;
    if (behind->second.sheltered) {
      sheltered_until_ = std::max(sheltered_until_, stage_.Now() + pause + kBacklogPace);
    }
    KEELSON_RETURN_IF_ERROR(Hold(ctx, pause));
  }
  KEELSON_RETURN_IF_ERROR(FallBehind(ctx, kind));
  MayCrash("event", Cat("before it hears of a change of ", kind), 0.1);
  stage_.scheduler.Yield();
  return dead() ? absl::CancelledError("the program has crashed") : absl::OkStatus();
}

// It is spared other faults until it has caught up. Else it could act on an object that is long
// gone and never hear of that one's deletion, which no finalizer can mend.
bool Life::AgesNextList(std::string_view kind) {
  const auto writes = stage_.history.find(kind);
  if (number_ == 1 || writes == stage_.history.end() || kind == "Lease") return false;
  std::optional<Dice> dice = Hit(Fault::kOlderView, kind, 1);
  if (!dice) return false;
  const Revision view = writes->second[dice->Below(writes->second.size())] - 1;
  TellFault(Cat("its cache of ", kind, " starts from the past, at version ", view));
  Scheduler::role().view = view;
  // Long enough to win the lead, and to act.
  backlogs_[std::string(kind)] = {.through = writes->second.back(),
                                  .hold = program_.lease * 3 / 2 + absl::Seconds(1),
                                  .sheltered = true};
  sheltered_until_ = std::max(sheltered_until_, stage_.Now() + kBacklogPace);
  return true;
}

}  // namespace keelson::testing::simulation
