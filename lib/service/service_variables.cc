// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/strings.h"
#include "keelson/service/environment.h"
#include "service/variables.h"

namespace keelson {
namespace {

bool HasClusterIp(const core::v1::Service& source) {
  return !source.spec().cluster_ip().empty() && source.spec().cluster_ip() != "None";
}

std::string ToVariableName(std::string name) {
  absl::AsciiStrToUpper(&name);
  std::ranges::replace(name, '-', '_');
  return name;
}

void AddVariablesOf(const core::v1::Service& source, service::Variables& variables) {
  const std::string prefix = ToVariableName(source.metadata().name());
  const std::string& ip = source.spec().cluster_ip();
  const auto& ports = source.spec().ports();
  variables.Set(Cat(prefix, "_SERVICE_HOST"), ip);
  if (ports.empty()) return;
  variables.Set(Cat(prefix, "_SERVICE_PORT"), Cat(ports[0].port()));
  for (const core::v1::ServicePort& port : ports) {
    if (port.name().empty()) continue;
    variables.Set(Cat(prefix, "_SERVICE_PORT_", ToVariableName(port.name())), Cat(port.port()));
  }
  const std::string host = ip.find(':') == std::string::npos ? ip : Cat("[", ip, "]");
  for (const core::v1::ServicePort& port : ports) {
    const std::string protocol =
        port.protocol().empty() ? "tcp" : absl::AsciiStrToLower(port.protocol());
    const std::string url = Cat(protocol, "://", host, ":", port.port());
    if (&port == &ports[0]) variables.Set(Cat(prefix, "_PORT"), url);
    const std::string link = Cat(prefix, "_PORT_", port.port(), "_", ToVariableName(protocol));
    variables.Set(link, url);
    variables.Set(Cat(link, "_PROTO"), protocol);
    variables.Set(Cat(link, "_PORT"), Cat(port.port()));
    variables.Set(Cat(link, "_ADDR"), ip);
  }
}

}  // namespace

SharedServices ServicesVisibleTo(const core::v1::Pod& pod, const SharedServices& all) {
  const bool links = !pod.spec().has_enable_service_links() || pod.spec().enable_service_links();
  std::map<std::string_view, SharedServices::value_type> by_name;
  for (const auto& candidate : all) {
    if (!HasClusterIp(*candidate)) continue;
    const auto& metadata = candidate->metadata();
    if (links && metadata.namespace_() == pod.metadata().namespace_()) {
      by_name[metadata.name()] = candidate;
    } else if (metadata.namespace_() == "default" && metadata.name() == "kubernetes") {
      by_name.emplace(metadata.name(), candidate);
    }
  }
  SharedServices visible;
  for (auto& [name, chosen] : by_name) visible.push_back(std::move(chosen));
  return visible;
}

Environment ServiceVariables(const SharedServices& services) {
  std::multimap<std::string_view, const core::v1::Service*> by_name;
  for (const auto& source : services) by_name.emplace(source->metadata().name(), source.get());
  service::Variables variables;
  for (const auto& [name, source] : by_name) {
    if (HasClusterIp(*source)) AddVariablesOf(*source, variables);
  }
  return std::move(variables).Take();
}

}  // namespace keelson
