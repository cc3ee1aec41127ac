// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include "controllers/common/dependents.h"
#include "controllers/revisions/revision_plan.h"
#include "keelson/controller/events.h"

namespace keelson::controllers {

// The ControllerRevisions of the sets of one kind. Calls block until the cache shows their writes.
class RevisionHistory {
 public:
  struct Recorded {
    // Of the present template. It may be another's, such as that of an earlier set of this name.
    std::shared_ptr<const apps::v1::ControllerRevision> newest;
    Revisions older;  // The oldest first.
    std::int32_t collisions = 0;
  };

  RevisionHistory(Manager& manager, const Kind& owner, EventRecorder events)
      : revisions_(manager),
        claims_(manager, owner, revisions_.untyped()),
        events_(std::move(events)) {}

  // Adopts and releases revisions, and sees to it that the one with the highest number holds the
  // present template: an old one is renumbered, or else one is made.
  absl::StatusOr<Recorded> Record(const Context& ctx, RevisionSubject subject) const;

  absl::Status Remove(const Context& ctx, const Revisions& doomed) const;

  template <MessageType Set>
  void Trigger(ObjectController& controller) const {
    claims_.Trigger(controller, [](const Object& owner) {
      return OwnersSelector(owner.As<Set>().spec().selector());
    });
  }

 private:
  using Revision = apps::v1::ControllerRevision;

  absl::StatusOr<Revision> Add(const Context& ctx, RevisionSubject& subject,
                               const std::string& data, std::int64_t number) const;
  absl::StatusOr<Revision> FindOrCreate(const Context& ctx, const Revision& wanted) const;

  Synced<Revision> revisions_;
  ObjectDependents claims_;
  EventRecorder events_;
};

}  // namespace keelson::controllers
