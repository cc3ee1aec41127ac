// SPDX-License-Identifier: Apache-2.0
#include "proxy/portals.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/strings.h"
#include "base/system/subprocess.h"
#include "keelson/base/status_macros.h"
#include "proxy/nat_rules.h"

namespace keelson::proxy {
namespace {

// One service's wish for a portal. The strongest orders first.
struct Claim {
  bool is_public;
  bool is_new;
  PortKey key;
  Portal portal;

  auto operator<=>(const Claim&) const = default;
};

void AddClaims(const ObjectKey& key, const Service& service, std::vector<Claim>& claims) {
  for (const bool is_public : {false, true}) {
    for (const IpAddress& ip : is_public ? service.public_ips : service.cluster_ips) {
      for (const ServicePort& port : service.ports) {
        claims.push_back({.is_public = is_public,
                          .key = {key, port.name},
                          .portal = {port.protocol, {ip, static_cast<std::uint16_t>(port.port)}}});
      }
    }
  }
}

Destination DestinationOf(const Services& services, const Claim& claim) {
  const auto& allowed = services.at(claim.key.service)->allowed_clients;
  const auto found = allowed.find(claim.portal.address.ip);
  if (found == allowed.end()) return {claim.key};
  return {claim.key, found->second};
}

std::string CannotOpen(const Portal& portal, const PortKey& key, std::string_view cause) {
  return Cat("cannot open ", portal.ToString(), " for ", Quote(key.ToString()), ": ", cause);
}

}  // namespace

Portals::~Portals() {
  if (!has_table_) return;
  if (const absl::Status status = RunNft(Context(), NoNatRules()); !status.ok()) {
    options_.logger.Log(LogLevel::kError, "the NAT rules are left behind",
                        {{"cause", ToStd(status.message())}});
  }
}

std::map<Portal, Destination> Portals::Assign(const Services& services, Problems& problems) const {
  std::vector<Claim> claims;
  for (const auto& [key, service] : services) AddClaims(key, *service, claims);
  for (Claim& claim : claims) {
    const auto held = open_.find(claim.portal);
    claim.is_new = held == open_.end() || held->second.to.key != claim.key;
  }
  std::ranges::sort(claims);

  std::map<Portal, Destination> owners;
  for (const Claim& claim : claims) {
    const PortKey& owner =
        owners.try_emplace(claim.portal, DestinationOf(services, claim)).first->second.key;
    if (owner == claim.key) continue;
    problems.insert(
        CannotOpen(claim.portal, claim.key, Cat("it belongs to ", Quote(owner.ToString()))));
  }
  return owners;
}

Problems Portals::Update(const Context& ctx, const Services& services, bool reassert) {
  Problems problems;
  const std::map<Portal, Destination> owners = Assign(services, problems);
  std::erase_if(open_, [&](const auto& entry) {
    const auto owner = owners.find(entry.first);
    if (owner != owners.end() && owner->second == entry.second.to) return false;
    forwarder_.Close(entry.first, *entry.second.listener);
    return true;
  });
  for (const auto& [portal, to] : owners) {
    if (open_.contains(portal)) continue;
    if (const absl::Status status = Open(portal, to); !status.ok()) {
      problems.insert(CannotOpen(portal, to.key, ToStd(status.message())));
    }
  }
  if (const absl::Status status = WriteRules(ctx, reassert); !status.ok()) {
    problems.emplace(status.message());
  }
  return problems;
}

absl::Status Portals::Open(const Portal& portal, const Destination& to) {
  const IpPort anywhere{portal.address.ip.is_v6() ? IpAddress(IpAddress::Bytes{}) : IpAddress()};
  KEELSON_ASSIGN_OR_RETURN(
      Descriptor socket,
      OpenListener(portal.protocol,
                   options_.portals == PortalKind::kNat ? anywhere : portal.address));
  const std::uint16_t port = LocalAddress(socket).port;
  KEELSON_ASSIGN_OR_RETURN(Job* const listener, forwarder_.Open(portal, to, std::move(socket)));
  open_.emplace(portal, Opened{to, listener, port});
  return absl::OkStatus();
}

absl::Status Portals::WriteRules(const Context& ctx, bool reassert) {
  if (options_.portals != PortalKind::kNat) return absl::OkStatus();
  std::map<Portal, std::uint16_t> redirects;
  for (const auto& [portal, opened] : open_) redirects.emplace(portal, opened.port);
  std::string script = NatRules(redirects);
  if (!reassert && script == written_) return absl::OkStatus();
  written_.clear();
  KEELSON_RETURN_IF_ERROR(RunNft(ctx, script));
  written_ = std::move(script);
  has_table_ = true;
  return absl::OkStatus();
}

absl::Status Portals::RunNft(const Context& ctx, const std::string& script) const {
  const absl::Status status =
      FeedProgram(ctx.WithTimeout(absl::Seconds(30)), {options_.nft, "-f", "-"}, script);
  if (status.ok()) return absl::OkStatus();
  return {status.code(),
          Cat("cannot write the NAT rules: ", Quote(options_.nft), " ", status.message())};
}

}  // namespace keelson::proxy
