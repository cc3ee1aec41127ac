// SPDX-License-Identifier: Apache-2.0
#include "controllers/endpoints/pod_endpoint.h"

#include <tuple>

#include "controllers/service_sync.h"
#include "keelson/api/core/pod.h"
#include "keelson/meta/int_or_string.h"
#include "keelson/meta/ip.h"

namespace keelson::controllers {
namespace {

std::optional<int> NamedPortOf(const core::v1::Container& container,
                               const core::v1::ServicePort& wanted) {
  for (const core::v1::ContainerPort& port : container.ports()) {
    if (port.name() == wanted.target_port().str_val() && port.protocol() == wanted.protocol()) {
      return port.container_port();
    }
  }
  return std::nullopt;
}

// Ports and host names cannot change, and so are not among these.
auto ShownFacts(const core::v1::Pod& pod) {
  return std::tuple(ServingAddress(pod, "IPv4"), ServingAddress(pod, "IPv6"), IsPodReady(pod),
                    pod.metadata().has_deletion_timestamp(), pod.spec().node_name());
}

}  // namespace

const core::v1::PodCondition* ReadyCondition(const core::v1::Pod& pod) {
  for (const core::v1::PodCondition& condition : pod.status().conditions()) {
    if (condition.type() == "Ready") return &condition;
  }
  return nullptr;
}

bool IsPodReady(const core::v1::Pod& pod) {
  const core::v1::PodCondition* ready = ReadyCondition(pod);
  return ready != nullptr && ready->status() == "True";
}

std::optional<std::string> ServingAddress(const core::v1::Pod& pod, std::string_view family) {
  if (api::HasFinished(pod.status())) return std::nullopt;
  for (const core::v1::PodIP& candidate : pod.status().pod_ips()) {
    const std::optional<IpAddress> ip = IpAddress::Parse(candidate.ip());
    if (ip && ip->is_v6() == (family == "IPv6")) return ip->ToString();
  }
  return std::nullopt;
}

std::optional<int> TargetPortOn(const core::v1::Pod& pod, const core::v1::ServicePort& port) {
  if (IsInt(port.target_port())) return port.target_port().int_val();
  for (const core::v1::Container& container : pod.spec().containers()) {
    if (const auto number = NamedPortOf(container, port)) return number;
  }
  for (const core::v1::Container& sidecar : pod.spec().init_containers()) {
    if (!api::IsSidecar(sidecar)) continue;
    if (const auto number = NamedPortOf(sidecar, port)) return number;
  }
  return std::nullopt;
}

bool EndpointMayDiffer(const core::v1::Pod* before, const core::v1::Pod* after) {
  if (before == nullptr || after == nullptr) {
    const core::v1::Pod& only = after != nullptr ? *after : *before;
    return !only.status().pod_ips().empty();
  }
  return ShownFacts(*before) != ShownFacts(*after) ||
         !SameEntries(before->metadata().labels(), after->metadata().labels());
}

}  // namespace keelson::controllers
