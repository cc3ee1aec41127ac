// SPDX-License-Identifier: Apache-2.0
#include "controllers/volumes/inventory.h"

#include <utility>

#include "keelson/meta/errors.h"
#include "keelson/meta/validation.h"

namespace keelson::controllers {
namespace {

std::vector<std::string> TakerOfVolume(const Pv& volume) {
  const core::v1::ObjectReference& claim = volume.spec().claim_ref();
  if (!volume.spec().has_claim_ref()) return {"class " + ClassNameOf(volume)};
  return {claim.namespace_() + "/" + claim.name()};
}

template <MessageType T>
absl::StatusOr<std::shared_ptr<const T>> ReadOrNull(const Context& ctx, const Synced<T>& objects,
                                                    const ObjectKey& key) {
  absl::StatusOr<Object> read = objects.untyped().api().In(key.namespace_).Get(ctx, key.name);
  if (IsNotFound(read.status())) return std::shared_ptr<const T>();
  KEELSON_RETURN_IF_ERROR(read.status());
  return internal::Typed<T>(std::make_shared<const Object>(*std::move(read)));
}

}  // namespace

VolumeInventory::VolumeInventory(ManagerCaches manager)
    : claims_(manager),
      volumes_(manager),
      classes_(manager),
      by_taker_(volumes_.cache().AddIndex(TakerOfVolume)) {}

VolumeOffer VolumeInventory::OfferFor(const Pvc& claim) const {
  const auto among = [&](const std::string& taker) {
    return OfferAmong(by_taker_.Find(taker).value_or(SharedList<Pv>()), claim);
  };
  // The free ones first: one that is reserved in between is then in both, and not in neither.
  VolumeOffer free = among("class " + ClassNameOf(claim));
  VolumeOffer own = among(KeyOf(claim.metadata()).ToString());
  return own.empty() ? std::move(free) : std::move(own);
}

absl::StatusOr<bool> VolumeInventory::IsOfferComing(const Context& ctx, const Pvc& claim) const {
  constexpr int kFewVolumes = 100;
  if (volumes_.cache().size() >= kFewVolumes) return false;
  const Api<Pv> api(volumes_.untyped().api().client());
  KEELSON_ASSIGN_OR_RETURN(auto page, api.ListPage(ctx, {.page_size = kFewVolumes}));
  SharedList<Pv> stored;
  for (Pv& volume : page.items) stored.push_back(std::make_shared<const Pv>(std::move(volume)));
  return !OfferAmong(stored, claim).empty();
}

absl::StatusOr<std::shared_ptr<const StorageClass>> VolumeInventory::ClassFor(
    const Context& ctx, const Pvc& claim) const {
  const ObjectKey key{"", ClassNameOf(claim)};
  std::shared_ptr<const StorageClass> cached = classes_.Find(key);
  // An annotation can name a class by any text.
  if (cached != nullptr || !CheckDnsSubdomain(key.name).empty()) return cached;
  return ReadOrNull(ctx, classes_, key);
}

absl::StatusOr<std::shared_ptr<const Pvc>> VolumeInventory::ClaimNamedBy(const Context& ctx,
                                                                         const Pv& volume) const {
  const ObjectKey key = ClaimKeyOf(volume);
  std::shared_ptr<const Pvc> claim = claims_.Find(key);
  const auto is_it = [&] { return claim != nullptr && IsReservedFor(volume, *claim); };
  // Nothing validates a volume's reference.
  const bool can_exist =
      CheckDnsLabel(key.namespace_).empty() && CheckDnsSubdomain(key.name).empty();
  if (!is_it() && can_exist) {
    KEELSON_ASSIGN_OR_RETURN(claim, ReadOrNull(ctx, claims_, key));
  }
  if (!is_it()) claim = nullptr;
  return claim;
}

absl::StatusOr<std::shared_ptr<const Pv>> VolumeInventory::ReadVolume(
    const Context& ctx, const std::string& name) const {
  if (!CheckPathSegmentName(name).empty()) return std::shared_ptr<const Pv>();
  return ReadOrNull(ctx, volumes_, {"", name});
}

std::vector<ObjectKey> KeysIndexedAs(const ObjectIndex& index, const std::string& value) {
  std::vector<ObjectKey> keys;
  for (const auto& object : index.Find(value).value_or(SharedList<Object>())) {
    keys.push_back(KeyOf(object->metadata()));
  }
  return keys;
}

ObjectIndex IndexPodsByClaim(ManagerCaches manager) {
  return manager.GetCache(KindOf<core::v1::Pod>()).AddIndex([](const Object& pod) {
    std::vector<std::string> claims;
    for (const ObjectKey& key : ClaimsOfPod(pod.As<core::v1::Pod>())) {
      claims.push_back(key.ToString());
    }
    return claims;
  });
}

}  // namespace keelson::controllers
