// SPDX-License-Identifier: Apache-2.0
#include "node_cri/replies.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/strings.h"
#include "keelson/base/json.h"
#include "node_cri/labels.h"

namespace keelson::cri {
namespace {

using Phase = node::ContainerState::Phase;

constexpr int kSandboxReady = 0;

Phase ToPhase(int state) {
  constexpr std::array kPhases = {Phase::kCreated, Phase::kRunning, Phase::kExited};
  return state >= 0 && state < std::ssize(kPhases) ? kPhases[state] : Phase::kUnknown;
}

absl::Time TimeOrNever(std::int64_t nanos) {
  return nanos > 0 ? absl::FromUnixNanos(nanos) : absl::InfinitePast();
}

// Whether any CNI plug-in takes port mappings. Without one, containerd drops them in silence.
bool MapsPorts(const Value& networks) {
  return std::ranges::any_of(networks.as_array(), [](const Value& network) {
    const Value& plugins = network["Config"]["Plugins"];
    return plugins.is_array() && std::ranges::any_of(plugins.as_array(), [](const Value& plugin) {
             return plugin["Network"]["capabilities"]["portMappings"] == Value(true);
           });
  });
}

// CRI has no fields for these. A runtime other than containerd is taken to do everything.
void AddContainerdDetails(const Pairs& details, node::RuntimeInfo& info) {
  const Value config = ParseJson(ValueOf(details, "config")).value_or(Value());
  if (const Value& image = config["sandboxImage"]; image.is_string()) {
    info.sandbox_image = image.as_string();
  }
  info.resource_limits = config["disableCgroup"] != Value(true);
  const Value cni = ParseJson(ValueOf(details, "cniconfig")).value_or(Value());
  if (const Value& networks = cni["Networks"]; networks.is_array()) {
    info.host_ports = MapsPorts(networks);
  }
}

}  // namespace

absl::StatusOr<node::RuntimeInfo> ToInfo(const VersionReply& version, const StatusReply& status) {
  node::RuntimeInfo info{.name = version.name(), .version = version.version(), .probes = true};
  for (const StatusReply::Condition& condition : status.health().conditions()) {
    if (condition.type() == "NetworkReady") info.pod_network = condition.holds();
    if (condition.type() == "RuntimeReady" && !condition.holds()) {
      return absl::UnavailableError(Cat(info.name, " is not ready: ", condition.message()));
    }
  }
  AddContainerdDetails(status.details(), info);
  return info;
}

bool UsesSystemd(const StatusReply& status) {
  const Value config = ParseJson(ValueOf(status.details(), "config")).value_or(Value());
  const Value& containerd = config["containerd"];
  const Value& runtime = containerd["runtimes"][containerd["defaultRuntimeName"].as_string()];
  return runtime["options"]["SystemdCgroup"].as_bool() || config["systemdCgroup"].as_bool();
}

std::vector<node::PodState> ToPods(const ListSandboxesReply& sandboxes,
                                   const ListContainersReply& containers) {
  std::vector<node::PodState> pods;
  std::map<std::string, std::size_t> places;
  const auto pod_of = [&](const Pairs& labels) -> node::PodState& {
    const auto [place, added] = places.try_emplace(ValueOf(labels, kUidLabel), pods.size());
    if (added) {
      pods.push_back(
          {{ValueOf(labels, kNamespaceLabel), ValueOf(labels, kPodLabel), place->first}});
    }
    return pods[place->second];
  };
  for (const ListSandboxesReply::Item& item : sandboxes.items()) {
    pod_of(item.labels())
        .sandboxes.push_back({item.id(), item.name().attempt(), item.state() == kSandboxReady});
  }
  for (const ListContainersReply::Item& item : containers.items()) {
    pod_of(item.labels())
        .containers.push_back({.id = item.id(),
                               .sandbox_id = item.sandbox_id(),
                               .name = item.name().name(),
                               .attempt = item.name().attempt(),
                               .image = ValueOf(item.labels(), kImageLabel),
                               .image_id = ValueOf(item.labels(), kImageIdLabel),
                               .phase = ToPhase(item.state())});
  }
  return pods;
}

void AddFacts(const SandboxReply::Facts& facts, node::SandboxState& sandbox) {
  if (facts.network().ip().empty()) return;
  sandbox.ips = {facts.network().ip()};
  for (const Id& ip : facts.network().more_ips()) sandbox.ips.push_back(ip.id());
}

void AddFacts(const ContainerReply::Facts& facts, node::ContainerState& container) {
  container.phase = ToPhase(facts.state());
  container.started = TimeOrNever(facts.started_nanos());
  container.finished = TimeOrNever(facts.finished_nanos());
  container.exit_code = facts.exit_code();
  container.reason = facts.reason();
  container.message = facts.message();
}

node::Image ToImage(const ImagesReply::Item& item) {
  node::Image image{.id = item.id(),
                    .names = {item.tags().begin(), item.tags().end()},
                    .size_bytes = item.size(),
                    .pinned = item.pinned(),
                    .user_name = item.user_name()};
  image.names.insert(image.names.end(), item.digests().begin(), item.digests().end());
  if (item.has_user()) image.user = item.user().value();
  return image;
}

}  // namespace keelson::cri
