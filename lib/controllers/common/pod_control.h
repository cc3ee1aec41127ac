// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <vector>

#include "controllers/common/pods.h"
#include "controllers/common/synced.h"
#include "keelson/controller/events.h"

namespace keelson::controllers {

// Makes and deletes the pods of owners of one kind, and tells of that in their events:
// SuccessfulCreate, FailedCreate, SuccessfulDelete and FailedDelete.
//
// Each call stops at the first failure, and blocks until the cache shows what it did. It takes only
// the first kBurst, so that other owners get their turn: the pods' news brings another.
class PodControl {
 public:
  static constexpr int kBurst = 500;

  PodControl(const Synced<core::v1::Pod>& pods, const Kind& owner, EventRecorder events)
      : pods_(pods.untyped()), owner_(owner.gvk), events_(std::move(events)) {}

  absl::Status Create(const Context& ctx, const ObjectMeta& owner,
                      std::vector<core::v1::Pod> pods) const;
  absl::Status Delete(const Context& ctx, const ObjectMeta& owner, const Pods& pods) const;

 private:
  struct Wording;

  absl::Status CheckAllCounted(const ObjectMeta& pattern) const;
  void Tell(const Context& ctx, const ObjectMeta& owner, const Wording& wording,
            const std::vector<std::string>& names, const absl::Status& result) const;

  SyncedObjects pods_;
  GroupVersionKind owner_;
  EventRecorder events_;
};

}  // namespace keelson::controllers
