// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "base/strings.h"
#include "controllers/load_balancer/balancer_name.h"
#include "controllers/service_labels.h"
#include "keelson/api/networking/v1/types.pb.h"
#include "keelson/controllers/load_balancer.h"
#include "keelson/meta/ip.h"

namespace keelson {
namespace controllers {
namespace {

using networking::v1::IPAddress;

// Holds the balancer's name.
constexpr char kPoolClaimLabel[] = "loadbalancer.keelson/name";

// The pool's IPAddress objects, as read for one call of the provider.
class PoolClaims {
 public:
  PoolClaims(const Context& ctx, const LoadBalancer& balancer)
      : ctx_(ctx), balancer_(balancer), api_(balancer.client) {}

  absl::Status Load() {
    KEELSON_ASSIGN_OR_RETURN(auto list, api_.List(ctx_, {.labels = kPoolClaimLabel}));
    for (const IPAddress& claim : list.items) {
      if (const auto ip = IpAddress::Parse(claim.metadata().name()))
        claims_[*ip] = claim.metadata();
    }
    return absl::OkStatus();
  }

  std::vector<IpAddress> Own() const {
    std::vector<IpAddress> own;
    for (const auto& [ip, claim] : claims_) {
      if (IsOwn(claim)) own.push_back(ip);
    }
    return own;
  }

  // False: it is another's.
  absl::StatusOr<bool> Take(const IpAddress& ip) {
    if (const auto known = claims_.find(ip); known != claims_.end()) return IsOwn(known->second);
    absl::StatusOr<IPAddress> claim = api_.Create(ctx_, NewClaim(ip));
    // Another server may have been quicker, for this same Service.
    if (IsAlreadyExists(claim.status())) claim = api_.Get(ctx_, ip.ToString());
    KEELSON_RETURN_IF_ERROR(claim.status());
    if (claim->metadata().labels().contains(kPoolClaimLabel)) claims_[ip] = claim->metadata();
    return IsOwn(claim->metadata());
  }

  absl::Status Release(const IpAddress& ip) {
    const ObjectMeta claim = claims_.extract(ip).mapped();
    const absl::Status status = api_.Delete(ctx_, claim.name(), {.uid = claim.uid()});
    return IsNotFound(status) ? absl::OkStatus() : status;
  }

  // Those of Services that went unseen, their finalizer taken off. As the Services are read after
  // the claims, a new one cannot be missed.
  absl::Status ReleaseAbandoned() {
    KEELSON_ASSIGN_OR_RETURN(const auto all, Api<core::v1::Service>(balancer_.client).List(ctx_));
    std::set<std::string, std::less<>> living;
    for (const auto& item : all.items) living.insert(BalancerName(item.metadata()));
    for (const auto& [ip, claim] : std::map(claims_)) {
      if (!living.contains(LabelOf(claim, kPoolClaimLabel))) KEELSON_RETURN_IF_ERROR(Release(ip));
    }
    return absl::OkStatus();
  }

 private:
  bool IsOwn(const ObjectMeta& claim) const {
    return LabelOf(claim, kPoolClaimLabel) == balancer_.name;
  }

  IPAddress NewClaim(const IpAddress& ip) const {
    IPAddress claim;
    claim.mutable_metadata()->set_name(ip.ToString());
    (*claim.mutable_metadata()->mutable_labels())[kPoolClaimLabel] = balancer_.name;
    networking::v1::ParentReference& parent = *claim.mutable_spec()->mutable_parent_ref();
    parent.set_resource("services");
    parent.set_namespace_(balancer_.service.metadata().namespace_());
    parent.set_name(balancer_.service.metadata().name());
    return claim;
  }

  const Context& ctx_;
  const LoadBalancer& balancer_;
  const Api<IPAddress> api_;
  std::map<IpAddress, ObjectMeta> claims_;
};

std::vector<IpAddress> PublishedAddresses(const core::v1::Service& subject) {
  std::vector<IpAddress> published;
  for (const auto& ingress : subject.status().load_balancer().ingress()) {
    if (const auto ip = IpAddress::Parse(ingress.ip())) published.push_back(*ip);
  }
  return published;
}

class AddressPool final : public LoadBalancerProvider {
 public:
  explicit AddressPool(const IpNetwork& block)
      : block_(block),
        first_(block.host_bits() > 1 ? 1 : 0),
        last_((std::uint64_t{1} << std::min(block.host_bits(), 63)) - 1 - first_) {}

  absl::StatusOr<core::v1::LoadBalancerStatus> Ensure(const Context& ctx,
                                                      const LoadBalancer& balancer) override {
    PoolClaims claims(ctx, balancer);
    KEELSON_RETURN_IF_ERROR(claims.Load());
    absl::StatusOr<IpAddress> chosen = Choose(balancer.service, claims);
    if (absl::IsResourceExhausted(chosen.status())) {
      KEELSON_RETURN_IF_ERROR(claims.ReleaseAbandoned());
      chosen = Choose(balancer.service, claims);
    }
    KEELSON_RETURN_IF_ERROR(chosen.status());
    const std::vector<IpAddress> published = PublishedAddresses(balancer.service);
    for (const IpAddress& ip : claims.Own()) {
      if (ip == *chosen || std::ranges::count(published, ip) > 0) continue;
      KEELSON_RETURN_IF_ERROR(claims.Release(ip));
    }
    core::v1::LoadBalancerStatus status;
    *status.add_ingress() = IngressAt(chosen->ToString());
    return status;
  }

  absl::Status Delete(const Context& ctx, const LoadBalancer& balancer) override {
    PoolClaims claims(ctx, balancer);
    KEELSON_RETURN_IF_ERROR(claims.Load());
    for (const IpAddress& ip : claims.Own()) KEELSON_RETURN_IF_ERROR(claims.Release(ip));
    return absl::OkStatus();
  }

 private:
  bool Offers(const IpAddress& ip) const {
    const std::optional<std::uint64_t> offset = block_.OffsetOf(ip);
    return offset && *offset >= first_ && *offset <= last_;
  }

  absl::StatusOr<IpAddress> Choose(const core::v1::Service& subject, PoolClaims& claims) const {
    const std::string& requested = subject.spec().load_balancer_ip();
    if (!requested.empty()) return TakeRequested(requested, claims);
    for (const auto& familiar : {PublishedAddresses(subject), claims.Own()}) {
      for (const IpAddress& ip : familiar) {
        KEELSON_ASSIGN_OR_RETURN(const bool taken, Offers(ip) ? claims.Take(ip) : false);
        if (taken) return ip;
      }
    }
    for (std::uint64_t offset = first_; offset <= last_; ++offset) {
      KEELSON_ASSIGN_OR_RETURN(const bool taken, claims.Take(block_.At(offset)));
      if (taken) return block_.At(offset);
    }
    return absl::ResourceExhaustedError(
        Cat("the pool ", block_.ToString(), " has no free address"));
  }

  absl::StatusOr<IpAddress> TakeRequested(const std::string& text, PoolClaims& claims) const {
    const std::optional<IpAddress> ip = IpAddress::Parse(text);
    if (!ip || !Offers(*ip)) {
      return absl::InvalidArgumentError(
          Cat("loadBalancerIP ", Quote(text), " is not an address from ",
              block_.At(first_).ToString(), " to ", block_.At(last_).ToString()));
    }
    KEELSON_ASSIGN_OR_RETURN(const bool taken, claims.Take(*ip));
    if (taken) return *ip;
    return absl::ResourceExhaustedError(Cat("loadBalancerIP ", Quote(text), " is in use"));
  }

  const IpNetwork block_;
  // The offsets of the addresses that it gives out.
  const std::uint64_t first_;
  const std::uint64_t last_;
};

}  // namespace
}  // namespace controllers

absl::StatusOr<std::shared_ptr<LoadBalancerProvider>> MakeAddressPool(std::string_view cidr) {
  const std::optional<IpNetwork> block = IpNetwork::Parse(cidr);
  if (!block) {
    return absl::InvalidArgumentError(
        Cat("the load balancer range ", Quote(cidr), " is not a block such as 192.0.2.0/24"));
  }
  return std::make_shared<controllers::AddressPool>(*block);
}

}  // namespace keelson
