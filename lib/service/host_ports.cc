// SPDX-License-Identifier: Apache-2.0
#include "keelson/service/host_ports.h"

#include <string_view>

#include "keelson/api/core/pod.h"

namespace keelson {

std::vector<core::v1::ContainerPort> HostPortsOf(const core::v1::PodSpec& spec) {
  std::vector<core::v1::ContainerPort> ports;
  const auto add = [&ports](const core::v1::Container& container) {
    for (const core::v1::ContainerPort& port : container.ports()) {
      if (port.host_port() > 0) ports.push_back(port);
    }
  };
  for (const core::v1::Container& container : spec.init_containers()) {
    if (api::IsSidecar(container)) add(container);
  }
  for (const core::v1::Container& container : spec.containers()) add(container);
  return ports;
}

bool HostPortsConflict(const core::v1::ContainerPort& a, const core::v1::ContainerPort& b) {
  const auto protocol = [](const core::v1::ContainerPort& port) {
    return port.protocol().empty() ? std::string_view("TCP") : port.protocol();
  };
  const auto is_wildcard = [](std::string_view ip) { return ip.empty() || ip == "0.0.0.0"; };
  return a.host_port() == b.host_port() && protocol(a) == protocol(b) &&
         (a.host_ip() == b.host_ip() || is_wildcard(a.host_ip()) || is_wildcard(b.host_ip()));
}

}  // namespace keelson
