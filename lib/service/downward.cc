// SPDX-License-Identifier: Apache-2.0
#include "service/downward.h"

#include <cstdint>
#include <optional>

#include "base/strings.h"
#include "keelson/api/core/pod.h"
#include "keelson/base/status_macros.h"

namespace keelson::service {
namespace {

// The key of "metadata.labels['key']".
std::optional<std::string> SubscriptOf(std::string_view path, std::string_view field) {
  const std::string opening = Cat(field, "['");
  if (!path.starts_with(opening)) return std::nullopt;
  path.remove_prefix(opening.size());
  if (!path.ends_with("']")) return std::nullopt;
  return std::string(path.substr(0, path.size() - 2));
}

template <typename Map>
typename Map::mapped_type ValueOrEmpty(const Map& map, const std::string& key) {
  const auto found = map.find(key);
  return found == map.end() ? typename Map::mapped_type() : found->second;
}

template <typename Addresses>
std::string JoinAddresses(const Addresses& all, const std::string& primary) {
  std::string joined;
  for (const auto& address : all) Append(joined, joined.empty() ? "" : ",", address.ip());
  return all.empty() ? primary : joined;
}

const core::v1::Container* FindContainer(const core::v1::PodSpec& spec, const std::string& name) {
  for (const auto* list : {&spec.containers(), &spec.init_containers()}) {
    for (const core::v1::Container& container : *list) {
      if (container.name() == name) return &container;
    }
  }
  return nullptr;
}

absl::StatusOr<Quantity> LimitOf(const core::v1::Pod& pod, const core::v1::Container& container,
                                 const std::string& resource,
                                 const std::map<std::string, Quantity>& allocatable) {
  for (const auto* resources : {&container.resources(), &pod.spec().resources()}) {
    absl::StatusOr<Quantity> limit = Quantity::From(ValueOrEmpty(resources->limits(), resource));
    if (!limit.ok() || limit->sign() != 0) return limit;
  }
  return ValueOrEmpty(allocatable, resource);
}

}  // namespace

absl::StatusOr<std::string> PodFieldValue(const core::v1::Pod& pod, std::string_view path) {
  const auto& metadata = pod.metadata();
  const auto& status = pod.status();
  if (const auto key = SubscriptOf(path, "metadata.labels")) {
    return ValueOrEmpty(metadata.labels(), *key);
  }
  if (const auto key = SubscriptOf(path, "metadata.annotations")) {
    return ValueOrEmpty(metadata.annotations(), *key);
  }
  if (path == "metadata.name") return metadata.name();
  if (path == "metadata.namespace") return metadata.namespace_();
  if (path == "metadata.uid") return metadata.uid();
  if (path == "spec.nodeName" || path == "spec.host") return pod.spec().node_name();
  if (path == "spec.serviceAccountName") return pod.spec().service_account_name();
  if (path == "status.hostIP") return status.host_ip();
  if (path == "status.hostIPs") return JoinAddresses(status.host_ips(), status.host_ip());
  if (path == "status.podIP") return status.pod_ip();
  if (path == "status.podIPs") return JoinAddresses(status.pod_ips(), status.pod_ip());
  return absl::InvalidArgumentError(Cat("a variable cannot hold the field ", Quote(path)));
}

absl::StatusOr<std::string> ResourceValue(const core::v1::Pod& pod,
                                          const core::v1::Container& container,
                                          const core::v1::ResourceFieldSelector& selector,
                                          const std::map<std::string, Quantity>& allocatable) {
  const std::string& named = selector.container_name();
  const core::v1::Container* subject =
      named.empty() ? &container : FindContainer(pod.spec(), named);
  if (subject == nullptr) {
    return absl::InvalidArgumentError(Cat("the pod has no container ", Quote(named)));
  }
  const std::string& path = selector.resource();
  const std::string resource = path.substr(path.find('.') + 1);
  const bool limit = path.starts_with("limits.");
  const bool known = resource == "cpu" || resource == "memory" || resource == "ephemeral-storage" ||
                     api::IsHugePages(resource);
  if (!known || !(limit || path.starts_with("requests."))) {
    return absl::InvalidArgumentError(Cat("a variable cannot hold the resource ", Quote(path)));
  }
  KEELSON_ASSIGN_OR_RETURN(
      const Quantity amount,
      limit ? LimitOf(pod, *subject, resource, allocatable)
            : Quantity::From(ValueOrEmpty(subject->resources().requests(), resource)));
  KEELSON_ASSIGN_OR_RETURN(const Quantity divisor, Quantity::From(selector.divisor()));
  const auto count = [&](const Quantity& q) {
    return resource == "cpu" ? q.MilliValue() : q.Value();
  };
  const std::int64_t unit = count(divisor.sign() > 0 ? divisor : Quantity(1));
  return Cat(count(amount) / unit + (count(amount) % unit > 0 ? 1 : 0));
}

}  // namespace keelson::service
