// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "controllers/common/synced.h"
#include "controllers/stateful_set/stateful_plan.h"
#include "keelson/controller/events.h"

namespace keelson::controllers {

struct StatefulStores {
  Synced<apps::v1::StatefulSet> sets;
  Synced<core::v1::Pod> pods;
  Synced<core::v1::PersistentVolumeClaim> claims;
  EventRecorder events;

  // The set as the server has it. NotFound: it is gone, or another has taken its name.
  absl::StatusOr<apps::v1::StatefulSet> Reread(const Context& ctx, const ObjectMeta& set) const;
};

// Takes the steps of one turn, and tells of them in the set's events. It adds the pods that it
// makes to `state`, and marks the one that it replaces as terminating there, for the status.
class StatefulWriter {
 public:
  // `current` is the revision that `state` names so.
  StatefulWriter(const Context& ctx, const StatefulStores& stores, StatefulState& state,
                 const apps::v1::ControllerRevision& current, FailurePauses& pauses)
      : ctx_(ctx),
        stores_(stores),
        state_(state),
        set_(state.set),
        current_(current),
        pauses_(pauses) {}

  // A step that must wait for a claim or a pod to go stops later ones, but is no error.
  absl::Status Take(const std::vector<StatefulStep>& steps);

 private:
  absl::Status Take(const StatefulStep& step);
  absl::Status Create(std::int64_t ordinal, bool held_back);
  absl::Status Provide(std::int64_t ordinal);
  absl::Status Mend(std::int64_t ordinal);
  absl::Status Retain(std::int64_t ordinal);
  absl::Status Delete(const StatefulStep& step);
  absl::Status ConfirmSet();

  absl::Status TellOfPod(std::string_view verb, std::int64_t ordinal, absl::Status result) const;
  absl::Status TellOfFailure(std::string_view verb, std::int64_t ordinal,
                             absl::Status result) const;
  bool IsWorthTelling(const absl::Status& error) const;
  std::string PodInSet(std::int64_t ordinal) const;

  const Context& ctx_;
  const StatefulStores& stores_;
  StatefulState& state_;
  const apps::v1::StatefulSet& set_;
  const apps::v1::ControllerRevision& current_;
  FailurePauses& pauses_;
  bool confirmed_ = false;
};

}  // namespace keelson::controllers
