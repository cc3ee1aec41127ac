// SPDX-License-Identifier: Apache-2.0
#include "keelson/proxy/follow.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "keelson/api/core/v1/endpoints.pb.h"
#include "keelson/api/core/v1/service.pb.h"
#include "keelson/controller/manager.h"

namespace keelson::proxy {
namespace {

Backends BackendsOf(const core::v1::Endpoints& endpoints) {
  Backends backends;
  for (const auto& subset : endpoints.subsets()) {
    for (const auto& port : subset.ports()) {
      if (!std::in_range<std::uint16_t>(port.port())) continue;
      std::vector<IpPort>& list = backends[port.name()];
      for (const auto& address : subset.addresses()) {
        if (const auto ip = IpAddress::Parse(address.ip())) {
          list.push_back({*ip, static_cast<std::uint16_t>(port.port())});
        }
      }
    }
  }
  return backends;
}

absl::Duration AffinityOf(const core::v1::ServiceSpec& spec) {
  if (spec.session_affinity() != "ClientIP") return absl::ZeroDuration();
  const int seconds = spec.session_affinity_config().client_ip().timeout_seconds();
  return seconds > 0 ? absl::Seconds(seconds) : absl::Hours(3);
}

// Takes what can be served from one Service, and logs the rest.
class ServiceReader {
 public:
  ServiceReader(const core::v1::Service& object, const Logger& logger)
      : object_(object), logger_(logger) {}

  Service Read() const {
    const core::v1::ServiceSpec& spec = object_.spec();
    Service service{.affinity = AffinityOf(spec)};
    AddIp(spec.cluster_ip(), service.cluster_ips);
    for (const std::string& ip : spec.cluster_ips()) AddIp(ip, service.cluster_ips);
    for (const std::string& ip : spec.external_ips()) AddIp(ip, service.public_ips);
    std::vector<IpAddress> balancer_ips;
    for (const auto& ingress : object_.status().load_balancer().ingress()) {
      AddIp(ingress.ip(), balancer_ips);
    }
    const std::optional<std::vector<IpNetwork>> sources = SourceRanges();
    for (const IpAddress& ip : balancer_ips) {
      service.public_ips.push_back(ip);
      if (sources) service.allowed_clients[ip] = *sources;
    }
    for (const auto& port : spec.ports()) AddPort(port, service.ports);
    return service;
  }

  void Warn(std::string_view cause) const {
    logger_.Log(LogLevel::kWarning, "a service is not proxied as it asks",
                {{"service", KeyOf(object_.metadata()).ToString()}, {"cause", cause}});
  }

 private:
  // Nothing if the load balancer is open to all. A malformed range lets nobody in.
  std::optional<std::vector<IpNetwork>> SourceRanges() const {
    const auto& listed = object_.spec().load_balancer_source_ranges();
    std::vector<std::string> texts(listed.begin(), listed.end());
    const auto& annotations = object_.metadata().annotations();
    const auto older = annotations.find("service.beta.kubernetes.io/load-balancer-source-ranges");
    if (texts.empty() && older != annotations.end()) {
      texts = absl::StrSplit(older->second, ',', absl::SkipWhitespace());
    }
    if (texts.empty()) return std::nullopt;
    std::vector<IpNetwork> networks;
    for (const std::string& text : texts) {
      if (const auto network = IpNetwork::Parse(ToStd(absl::StripAsciiWhitespace(text)))) {
        networks.push_back(*network);
      } else {
        Warn(Cat(Quote(text), " is not an address range"));
      }
    }
    return networks;
  }

  void AddIp(const std::string& text, std::vector<IpAddress>& ips) const {
    if (text.empty()) return;
    const auto ip = IpAddress::Parse(text);
    if (!ip || ip->is_unspecified() || ip->is_multicast()) {
      return Warn(Cat(Quote(text), " is not a unicast IP address"));
    }
    ips.push_back(*ip);
  }

  void AddPort(const core::v1::ServicePort& port, std::vector<ServicePort>& ports) const {
    if (port.protocol() != "TCP" && port.protocol() != "UDP") {
      return Warn(Cat("the protocol ", Quote(port.protocol()), " is not supported"));
    }
    ports.push_back(
        {port.name(), port.protocol() == "TCP" ? Protocol::kTcp : Protocol::kUdp, port.port()});
  }

  const core::v1::Service& object_;
  const Logger& logger_;
};

void ApplyService(const CacheChange<core::v1::Service>& change, const Logger& logger,
                  Proxier& proxier) {
  const ObjectKey key = KeyOf(change.object().metadata());
  const std::string& cluster_ip = change.object().spec().cluster_ip();
  if (change.after == nullptr || cluster_ip.empty() || cluster_ip == "None") {
    return proxier.RemoveService(key);
  }
  const ServiceReader reader(*change.after, logger);
  if (const absl::Status status = proxier.SetService(key, reader.Read()); !status.ok()) {
    reader.Warn(ToStd(status.message()));
  }
}

}  // namespace

absl::Status FollowServices(const Context& ctx, const Client& client, Proxier& proxier) {
  Manager manager(
      client,
      {.informers = {For<core::v1::Service>({.labels = "!service.kubernetes.io/service-proxy-name",
                                             .transform = DropManagedFields}),
                     For<core::v1::Endpoints>({.transform = DropManagedFields})}});
  const auto services = manager.GetCache<core::v1::Service>();
  const auto endpoints = manager.GetCache<core::v1::Endpoints>();
  manager.Add("proxier", [&](const Context& running) {
    // Backends first, so that no portal opens only to turn its clients away.
    const Subscription backends = endpoints.Subscribe([&](const auto& change) {
      proxier.SetBackends(KeyOf(change.object().metadata()),
                          change.after == nullptr ? Backends() : BackendsOf(*change.after));
    });
    const Subscription portals = services.Subscribe(
        [&](const auto& change) { ApplyService(change, client.options().logger, proxier); });
    return running.Sleep(absl::InfiniteDuration());
  });
  return manager.Run(ctx);
}

}  // namespace keelson::proxy
