// SPDX-License-Identifier: Apache-2.0
#include "resources/service/address_claims.h"

#include <algorithm>
#include <utility>

#include "keelson/api/networking/v1/types.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/rules/address.h"
#include "resources/catalog.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

constexpr char kManagedByLabel[] = "ipaddress.kubernetes.io/managed-by";
constexpr char kAllocatorName[] = "ipallocator.k8s.io";
// Guessing needs no list of the claims, and seldom fails this often until a range is nearly full.
constexpr int kBlindGuesses = 16;

AddressClaims::Claim ClaimOf(const networking::v1::IPAddress& object) {
  AddressClaims::Claim claim{.uid = object.metadata().uid()};
  const networking::v1::ParentReference& parent = object.spec().parent_ref();
  const auto manager = object.metadata().labels().find(kManagedByLabel);
  if (manager != object.metadata().labels().end() && manager->second == kAllocatorName &&
      parent.group().empty() && parent.resource() == "services") {
    claim.service = {parent.namespace_(), parent.name()};
  }
  return claim;
}

bool IsInService(const networking::v1::ServiceCIDR& cidr) {
  return !cidr.metadata().has_deletion_timestamp() &&
         std::ranges::none_of(cidr.status().conditions(), [](const meta::v1::Condition& condition) {
           return condition.type() == "Ready" && condition.status() != "True";
         });
}

}  // namespace

absl::Status AddressClaims::CheckUsable(const Context& ctx, const IpAddress& address) const {
  if (range_.IsUsable(address)) return absl::OkStatus();
  KEELSON_ASSIGN_OR_RETURN(const auto further, FurtherRanges(ctx));
  for (const ClusterIpAllocator& other : further) {
    if (other.IsUsable(address)) return absl::OkStatus();
  }
  return ClusterIpAllocator(range_).Allocate(address);
}

absl::Status AddressClaims::Take(const Context& ctx, const IpAddress& address,
                                 const ObjectKey& service) const {
  networking::v1::IPAddress object;
  object.mutable_metadata()->set_name(address.ToString());
  StringMap& labels = *object.mutable_metadata()->mutable_labels();
  labels["ipaddress.kubernetes.io/ip-family"] = rules::FamilyOf(address);
  labels[kManagedByLabel] = kAllocatorName;
  networking::v1::ParentReference& parent = *object.mutable_spec()->mutable_parent_ref();
  parent.set_resource("services");
  parent.set_namespace_(service.namespace_);
  parent.set_name(service.name);
  const absl::Status status = addresses_->Create(SystemCall(ctx), std::move(object), {}).status();
  return IsAlreadyExists(status) ? absl::AlreadyExistsError("provided IP is already allocated")
                                 : status;
}

absl::StatusOr<IpAddress> AddressClaims::TakeAny(const Context& ctx,
                                                 const ObjectKey& service) const {
  absl::StatusOr<IpAddress> taken = TakeFrom(ctx, range_, service);
  if (!absl::IsResourceExhausted(taken.status())) return taken;
  KEELSON_ASSIGN_OR_RETURN(auto further, FurtherRanges(ctx));
  for (ClusterIpAllocator& other : further) {
    taken = TakeFrom(ctx, std::move(other), service);
    if (!absl::IsResourceExhausted(taken.status())) break;
  }
  return taken;
}

absl::StatusOr<IpAddress> AddressClaims::TakeFrom(const Context& ctx, ClusterIpAllocator range,
                                                  const ObjectKey& service) const {
  for (int guess = 1;; ++guess) {
    KEELSON_ASSIGN_OR_RETURN(const IpAddress address, range.AllocateNext());
    absl::Status status = Take(ctx, address, service);
    if (status.ok()) return address;
    if (!IsAlreadyExists(status)) return status;
    if (guess != kBlindGuesses) continue;
    KEELSON_ASSIGN_OR_RETURN(const auto claims, List(ctx));
    for (const auto& entry : claims) range.Allocate(entry.first).IgnoreError();
  }
}

absl::StatusOr<std::vector<ClusterIpAllocator>> AddressClaims::FurtherRanges(
    const Context& ctx) const {
  std::vector<ClusterIpAllocator> ranges;
  KEELSON_RETURN_IF_ERROR(ForEachStored(ctx, *cidrs_, [&](const Object& object) {
    const auto& cidr = object.As<networking::v1::ServiceCIDR>();
    if (!IsInService(cidr)) return;
    for (const std::string& text : cidr.spec().cidrs()) {
      absl::StatusOr<ClusterIpAllocator> other = ClusterIpAllocator::Create(text);
      if (other.ok() && other->network() != range_.network() &&
          other->first().is_v6() == range_.first().is_v6()) {
        ranges.push_back(*std::move(other));
      }
    }
  }));
  return ranges;
}

absl::StatusOr<AddressClaims::Claim> AddressClaims::Find(const Context& ctx,
                                                         const IpAddress& address) const {
  KEELSON_ASSIGN_OR_RETURN(const SharedObject found,
                           addresses_->Get(SystemCall(ctx, "", address.ToString()), {}));
  KEELSON_ASSIGN_OR_RETURN(const auto object, found.object());
  return ClaimOf(object->As<networking::v1::IPAddress>());
}

absl::StatusOr<std::map<IpAddress, AddressClaims::Claim>> AddressClaims::List(
    const Context& ctx) const {
  std::map<IpAddress, Claim> claims;
  KEELSON_RETURN_IF_ERROR(ForEachStored(ctx, *addresses_, [&](const Object& object) {
    if (const auto address = IpAddress::Parse(object.metadata().name())) {
      claims.emplace(*address, ClaimOf(object.As<networking::v1::IPAddress>()));
    }
  }));
  return claims;
}

absl::Status AddressClaims::Release(const Context& ctx, const IpAddress& address,
                                    const ObjectKey& service) const {
  const absl::StatusOr<Claim> claim = Find(ctx, address);
  if (!claim.ok()) return IsNotFound(claim.status()) ? absl::OkStatus() : claim.status();
  return claim->service == service ? Remove(ctx, address, *claim) : absl::OkStatus();
}

absl::Status AddressClaims::Remove(const Context& ctx, const IpAddress& address,
                                   const Claim& claim) const {
  rest::DeleteOptions options;
  options.request.mutable_preconditions()->set_uid(claim.uid);
  const absl::Status status =
      addresses_->Delete(SystemCall(ctx, "", address.ToString()), options).status();
  return IsNotFound(status) || IsConflict(status) ? absl::OkStatus() : status;
}

}  // namespace keelson::resources
