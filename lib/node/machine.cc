// SPDX-License-Identifier: Apache-2.0
#include "node/machine.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/ip.h"
#include "keelson/meta/validation.h"

namespace keelson::node {
namespace {

// Empty if nothing is.
std::string WhatIsWrong(const NodeOptions& options) {
  if (!CheckDnsSubdomain(options.name).empty()) return "its name must be a DNS name in lower case";
  if (options.runtime == nullptr) return "it has no runtime";
  if (!IpAddress::Parse(options.ip)) return Cat(Quote(options.ip), " is not an IP address");
  if (std::ranges::count(options.volumes, nullptr) > 0) return "a volume plug-in is null";
  for (const auto& [key, value] : options.labels) {
    if (CheckQualifiedName(key).empty() && CheckLabelValue(value).empty()) continue;
    return Cat(Quote(Cat(key, "=", value)), " is not a valid label");
  }
  for (const auto& [resource, text] : options.capacity) {
    if (Quantity::Parse(text).value_or(Quantity(-1)).sign() >= 0) continue;
    return Cat("the capacity ", Quote(text), " of ", Quote(resource),
               " is not a quantity of zero or more");
  }
  if (options.api) {
    const absl::Status usable = http::CheckCredentials(options.api->credentials);
    if (!usable.ok()) return Cat("its API needs a certificate and a key: ", usable.message());
  }
  const ImageCollection& images = options.images;
  if (images.low_percent < 0 || images.low_percent > images.high_percent ||
      images.high_percent > 100) {
    return "image collection needs 0 <= low_percent <= high_percent <= 100";
  }
  if (images.period <= absl::ZeroDuration()) return "image collection needs a positive period";
  if (images.min_age < absl::ZeroDuration() || images.max_age <= images.min_age) {
    return "image collection needs 0 <= min_age < max_age";
  }
  return std::string(ValidateClusterDns(options.dns).message());
}

}  // namespace

Machine::Machine(const Cluster& cluster, NodeOptions options, Images::Wakers wakers)
    : cluster_(cluster),
      options_(std::move(options)),
      images_(*options_.runtime, options_.images, std::move(wakers)) {
  for (const auto& [resource, text] : options_.capacity) {
    capacity_.emplace(resource, Quantity::Parse(text).value());
  }
}

absl::StatusOr<RuntimeInfo> Machine::RefreshInfo(const Context& ctx) {
  KEELSON_ASSIGN_OR_RETURN(RuntimeInfo info, runtime().Info(ctx));
  const std::lock_guard lock(mutex_);
  info_ = info;
  return info;
}

absl::StatusOr<RuntimeInfo> Machine::Info(const Context& ctx) {
  if (const std::lock_guard lock(mutex_); info_) return *info_;
  return RefreshInfo(ctx);
}

absl::Status ValidateAgentOptions(const AgentOptions& options) {
  if (options.nodes.empty()) return absl::InvalidArgumentError("an agent needs a node");
  if (options.workers < 1 || options.pull_workers < 1) {
    return absl::InvalidArgumentError("workers and pull_workers must be positive");
  }
  std::set<std::string_view> names;
  std::set<const ContainerRuntime*> runtimes;
  for (const NodeOptions& node : options.nodes) {
    std::string why = WhatIsWrong(node);
    if (why.empty() && !names.insert(node.name).second) why = "another node has its name";
    if (why.empty() && !runtimes.insert(node.runtime.get()).second) {
      why = "another node has its runtime";
    }
    if (!why.empty()) return absl::InvalidArgumentError(Cat("node ", Quote(node.name), ": ", why));
  }
  return absl::OkStatus();
}

}  // namespace keelson::node
