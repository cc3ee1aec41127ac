// SPDX-License-Identifier: Apache-2.0
#include "other_flags.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "keelson/api/scheme.h"

namespace envtest {
namespace {

// They tune the real server's load, caches, logs and shutdown. A star stands for any ending.
// clang-format off
constexpr std::string_view kIgnoredFlags[] = {
    "advertise-address", "allow-metric-labels*", "audit-log-*", "audit-webhook-batch-*",
    "contention-profiling", "delete-collection-workers", "disable-http2-serving",
    "disabled-metrics", "enable-aggregator-routing", "enable-priority-and-fairness",
    "endpoint-reconciler-type", "etcd-count-metric-poll-period", "etcd-db-metric-poll-interval",
    "etcd-healthcheck-timeout", "etcd-readycheck-timeout", "external-hostname", "goaway-chance",
    "http2-max-streams-per-connection", "kubelet-*", "lease-reuse-duration-seconds",
    "livez-grace-period", "log-*", "logging-format", "max-connection-bytes-per-sec",
    "max-mutating-requests-inflight", "max-requests-inflight", "permit-*", "profiling",
    "show-hidden-metrics-for-version", "shutdown-*", "storage-initialization-timeout",
    "storage-media-type", "tracing-config-file", "vmodule", "watch-cache*"};
// clang-format on

// What keelson does in any case. Any other flag is accepted only if it is empty.
constexpr std::pair<std::string_view, std::string_view> kFixedFlags[] = {
    {"aggregator-reject-forwarding-redirect", "true"},
    {"allow-privileged", "true"},
    {"anonymous-auth", "true"},
    {"default-not-ready-toleration-seconds", "300"},
    {"default-unreachable-toleration-seconds", "300"},
    {"emulated-version", "1.34"},
    {"emulated-version", "kube=1.34"},
    {"enable-bootstrap-token-auth", "false"},
    {"enable-garbage-collector", "true"},
    {"enable-logs-handler", "false"},
    {"event-ttl", "1h"},
    {"event-ttl", "1h0m0s"},
    {"service-account-extend-token-expiration", "true"},
    {"service-account-lookup", "true"},
    {"storage-backend", "etcd3"},
    {"tls-min-version", "VersionTLS12"}};

bool IsIgnored(std::string_view name) {
  return std::ranges::any_of(kIgnoredFlags, [name](std::string_view pattern) {
    return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1))
                                  : name == pattern;
  });
}

bool IsFixedAt(std::string_view name, std::string_view value) {
  return std::ranges::count(kFixedFlags, std::pair(name, value)) > 0;
}

// `key` is a version such as "apps/v1", one of its resources, or a class such as "api/beta".
bool IsServed(const std::string& key) {
  if (key == "api/all" || key == "api/ga" || key == "api/v1") return true;
  return std::ranges::any_of(keelson::BuiltinScheme().kinds(), [&key](const keelson::Kind& kind) {
    const std::string version = kind.gvk.group_version().ToString();
    return key == version || key == "/" + version || key == version + "/" + kind.plural;
  });
}

}  // namespace

absl::Status CheckRuntimeConfig(Flags& flags) {
  for (const std::string& setting : flags.TakeList("runtime-config")) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(setting, '=');
    bool wanted = true;
    const bool readable = parts.second.empty() || absl::SimpleAtob(parts.second, &wanted);
    if (!readable || wanted != IsServed(parts.first)) {
      return Unsupported("runtime-config=" + setting);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckRest(const Flags& flags) {
  for (const auto& [name, values] : flags.rest()) {
    const std::string& value = values.back();
    if (IsIgnored(name) || value.empty() || IsFixedAt(name, value)) continue;
    // The value may be a secret, unless it is that of a flag which is known here.
    const bool known = std::ranges::count(kFixedFlags, name, [](auto flag) { return flag.first; });
    return Unsupported(known ? name + "=" + value : name);
  }
  return absl::OkStatus();
}

}  // namespace envtest
