// SPDX-License-Identifier: Apache-2.0
#include "controllers/scheduler/claim_desk.h"

#include <set>
#include <utility>
#include <vector>

namespace keelson::controllers {
namespace {

std::vector<std::string> ClaimsAwaitedBy(const Object& object) {
  const core::v1::Pod& pod = object.As<core::v1::Pod>();
  std::vector<std::string> claims;
  if (!pod.spec().node_name().empty()) return claims;
  for (const ObjectKey& key : ClaimsOfPod(pod)) claims.push_back(key.ToString());
  if (!claims.empty()) claims.emplace_back();
  return claims;
}

}  // namespace

ClaimDesk::ClaimDesk(ManagerCaches manager, const ExternalTrigger& trigger)
    : trigger_(trigger),
      inventory_(manager),
      waiting_(manager.GetCache(KindOf<core::v1::Pod>()).AddIndex(ClaimsAwaitedBy)),
      subscriptions_{
          manager.GetCache(KindOf<Pvc>()).Subscribe(std::bind_front(&ClaimDesk::NoteClaim, this)),
          manager.GetCache(KindOf<Pv>()).Subscribe(std::bind_front(&ClaimDesk::NoteVolume, this)),
          manager.GetCache(KindOf<StorageClass>())
              .Subscribe(std::bind_front(&ClaimDesk::NoteClass, this))} {}

absl::Status ClaimDesk::WaitForSync(const Context& ctx) const {
  KEELSON_RETURN_IF_ERROR(inventory_.claims().cache().WaitForSync(ctx));
  KEELSON_RETURN_IF_ERROR(inventory_.volumes().cache().WaitForSync(ctx));
  return inventory_.classes().cache().WaitForSync(ctx);
}

PodVolumes ClaimDesk::Survey(const core::v1::Pod& pod) const {
  std::vector<PodClaim> claims;
  std::set<std::string> seen;
  for (const core::v1::Volume& volume : pod.spec().volumes()) {
    const std::string name = ClaimBehind(volume, pod.metadata());
    if (name.empty() || !seen.insert(name).second) continue;
    PodClaim& used = claims.emplace_back();
    used.name = name;
    used.is_ephemeral = volume.volume_source().has_ephemeral();
    used.claim = inventory_.claims().Find({pod.metadata().namespace_(), name});
    if (used.claim == nullptr) continue;
    if (const std::string& chosen = used.claim->spec().volume_name(); !chosen.empty()) {
      used.volume = inventory_.volumes().Find({"", chosen});
      continue;
    }
    used.storage_class = inventory_.classes().Find({"", ClassNameOf(*used.claim)});
    if (WaitsForConsumer(used.storage_class.get())) used.offer = inventory_.OfferFor(*used.claim);
  }
  return {pod.metadata(), std::move(claims)};
}

absl::Status ClaimDesk::Place(const Context& ctx, const VolumeOrders& orders) const {
  for (const Pv& volume : orders.reserved) {
    KEELSON_RETURN_IF_ERROR(inventory_.volumes().Update(ctx, volume).status());
  }
  for (const Pvc& claim : orders.to_provision) {
    KEELSON_RETURN_IF_ERROR(inventory_.claims().Update(ctx, claim).status());
  }
  return absl::OkStatus();
}

void ClaimDesk::NoteClaim(const CacheChange<Object>& change) const {
  Fire(KeyOf(change.object().metadata()).ToString());
}

// A volume that names no claim may be for any.
void ClaimDesk::NoteVolume(const CacheChange<Object>& change) const {
  for (const Object* state : {change.before.get(), change.after.get()}) {
    if (state != nullptr) Fire(ClaimKeyOf(state->As<Pv>()).ToString());
  }
}

void ClaimDesk::NoteClass(const CacheChange<Object>& /*change*/) const { Fire(""); }

void ClaimDesk::Fire(const std::string& claim) const {
  for (const ObjectKey& pod : KeysIndexedAs(waiting_, claim)) trigger_.Fire(pod);
}

}  // namespace keelson::controllers
