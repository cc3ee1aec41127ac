// SPDX-License-Identifier: Apache-2.0
#include "controllers/stateful_set/retention.h"

#include "controllers/stateful_set/identity.h"
#include "keelson/controller/owner.h"
#include "keelson/runtime/kind.h"

namespace keelson::controllers {
namespace {

bool IsOwnedByNamesake(const ObjectMeta& claim, const Kind& kind, const ObjectMeta& owner) {
  for (const meta::v1::OwnerReference& reference : claim.owner_references()) {
    if (reference.name() == owner.name() && reference.uid() != owner.uid() &&
        reference.kind() == kind.gvk.kind && reference.api_version() == kind.gvk.api_version()) {
      return true;
    }
  }
  return false;
}

}  // namespace

ClaimRetention::ClaimRetention(const apps::v1::StatefulSet& set, const ObjectMeta& pod,
                               std::int64_t ordinal)
    : set_(set.metadata()),
      pod_(pod),
      with_set_(set.spec().persistent_volume_claim_retention_policy().when_deleted() == "Delete"),
      with_pod_(set.spec().persistent_volume_claim_retention_policy().when_scaled() == "Delete"),
      scaled_away_(!WantsOrdinal(set, ordinal)) {}

bool ClaimRetention::IsStale(const ObjectMeta& claim) const {
  return with_pod_ && IsOwnedByNamesake(claim, KindOf<core::v1::Pod>(), pod_);
}

bool ClaimRetention::IsContested(const ObjectMeta& claim) const {
  return (with_set_ || with_pod_) && (IsPredecessors(claim) || HasOtherController(claim));
}

bool ClaimRetention::IsApplied(const ObjectMeta& claim) const {
  if (IsPredecessors(claim)) return true;
  const Keeper keeper = KeeperOf(claim);
  return IsOwnedBy(claim, set_) == (keeper == Keeper::kSet) &&
         IsOwnedBy(claim, pod_) == (keeper == Keeper::kPod) &&
         (keeper == Keeper::kNone || ControllerOf(claim) != nullptr);
}

void ClaimRetention::Apply(ObjectMeta& claim) const {
  if (IsApplied(claim)) return;
  const Keeper keeper = KeeperOf(claim);
  RemoveOwner(set_, claim);
  RemoveOwner(pod_, claim);
  if (keeper == Keeper::kNone) return;
  const bool by_set = keeper == Keeper::kSet;
  const Kind& kind = by_set ? KindOf<apps::v1::StatefulSet>() : KindOf<core::v1::Pod>();
  // It has no controller now, so this cannot fail.
  internal::AddOwner(kind.gvk, by_set ? set_ : pod_, {.controller = true}, claim).IgnoreError();
}

bool ClaimRetention::IsPredecessors(const ObjectMeta& claim) const {
  return IsOwnedByNamesake(claim, KindOf<apps::v1::StatefulSet>(), set_) ||
         IsOwnedByNamesake(claim, KindOf<core::v1::Pod>(), pod_);
}

bool ClaimRetention::HasOtherController(const ObjectMeta& claim) const {
  const meta::v1::OwnerReference* controller = ControllerOf(claim);
  return controller != nullptr && controller->uid() != set_.uid() &&
         controller->uid() != pod_.uid();
}

ClaimRetention::Keeper ClaimRetention::KeeperOf(const ObjectMeta& claim) const {
  if (HasOtherController(claim)) return Keeper::kNone;
  if (with_pod_ && scaled_away_) return Keeper::kPod;
  return with_set_ ? Keeper::kSet : Keeper::kNone;
}

}  // namespace keelson::controllers
