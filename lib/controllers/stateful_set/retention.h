// SPDX-License-Identifier: Apache-2.0
//
// Whom a StatefulSet's claims go with, as pure functions. The garbage collector does the deleting.
#pragma once

#include "keelson/api/apps/v1/types.pb.h"
#include "keelson/runtime/object.h"

namespace keelson::controllers {

// The owners of the claims of one pod.
class ClaimRetention {
 public:
  // It points into both. `pod` has no uid if it is yet to be made.
  ClaimRetention(const apps::v1::StatefulSet& set, const ObjectMeta& pod, std::int64_t ordinal);

  // Whether the claim is to go with an earlier pod of that name, so that a new one must not use it.
  bool IsStale(const ObjectMeta& claim) const;

  // Whether the policy would delete claims, but this one is another's.
  bool IsContested(const ObjectMeta& claim) const;

  bool IsApplied(const ObjectMeta& claim) const;
  void Apply(ObjectMeta& claim) const;

 private:
  enum class Keeper { kNone, kSet, kPod };

  bool IsPredecessors(const ObjectMeta& claim) const;
  bool HasOtherController(const ObjectMeta& claim) const;
  Keeper KeeperOf(const ObjectMeta& claim) const;

  const ObjectMeta& set_;
  const ObjectMeta& pod_;
  bool with_set_;
  bool with_pod_;
  bool scaled_away_;
};

}  // namespace keelson::controllers
