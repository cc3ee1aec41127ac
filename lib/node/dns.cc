// SPDX-License-Identifier: Apache-2.0
#include "keelson/node/dns.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/strings.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/meta/ip.h"
#include "keelson/meta/validation.h"

namespace keelson::node {
namespace {

using DnsWords = std::vector<std::string>;

constexpr std::size_t kMaxDnsServers = 3;
constexpr std::size_t kMaxSearches = 32;
constexpr std::size_t kMaxSearchLength = 253;
constexpr std::size_t kMaxSearchLineLength = 2048;

void AddOnce(DnsWords& words, const std::string& word) {
  if (std::ranges::find(words, word) == words.end()) words.push_back(word);
}

template <typename Range>
void AddEachOnce(DnsWords& words, const Range& more) {
  for (const std::string& word : more) AddOnce(words, word);
}

void SetDnsOption(DnsWords& options, const std::string& option) {
  const auto name = [](std::string_view text) { return text.substr(0, text.find(':')); };
  const auto old = std::ranges::find(options, name(option), name);
  if (old == options.end()) {
    options.push_back(option);
  } else {
    *old = option;
  }
}

DnsWords WordsBeforeComment(absl::string_view line) {
  DnsWords words = absl::StrSplit(line, absl::ByAnyChar(" \t"), absl::SkipEmpty());
  const auto comment = [](const std::string& word) { return word[0] == '#' || word[0] == ';'; };
  words.erase(std::ranges::find_if(words, comment), words.end());
  return words;
}

DnsConfig WithoutTrailingDots(DnsConfig host) {
  // A lone "." says to search nothing, where an empty list would leave that to the resolver.
  if (host.searches == DnsWords{"."}) return host;
  for (std::string& search : host.searches) {
    if (search.ends_with('.')) search.pop_back();
  }
  std::erase(host.searches, "");
  return host;
}

DnsConfig ClusterFirstDns(const std::string& space, const ClusterDns& cluster,
                          const DnsConfig& host) {
  DnsConfig config{.servers = cluster.servers, .options = {"ndots:5"}};
  if (const std::string& domain = cluster.domain; !domain.empty()) {
    config.searches = {Cat(space, ".svc.", domain), Cat("svc.", domain), domain};
  }
  AddEachOnce(config.searches, host.searches);
  std::erase(config.searches, ".");
  return config;
}

DnsConfig LegacyClusterFirstDns(const std::string& space, const ClusterDns& cluster,
                                const DnsConfig& host) {
  DnsConfig config{.servers = cluster.servers};
  AddEachOnce(config.servers, host.servers);
  if (!cluster.domain.empty()) config.searches = {Cat(space, ".", cluster.domain), cluster.domain};
  AddEachOnce(config.searches, host.searches);
  return config;
}

PodDnsResult ApplyDnsPolicy(const core::v1::Pod& pod, const ClusterDns& cluster,
                            const DnsConfig& host) {
  const std::string& policy = pod.spec().dns_policy();
  const std::string& space = pod.metadata().namespace_();
  if (policy == "None") return {};
  const bool bypass =
      policy == "Default" || (pod.spec().host_network() && policy != "ClusterFirstWithHostNet");
  if (cluster.legacy_order) return {bypass ? host : LegacyClusterFirstDns(space, cluster, host)};

  const DnsConfig tidy = WithoutTrailingDots(host);
  if (bypass) return {tidy};
  if (!cluster.servers.empty()) return {ClusterFirstDns(space, cluster, tidy)};
  return {tidy,
          {{"MissingClusterDNS",
            "the node has no cluster DNS server, so the pod gets the \"Default\" dnsPolicy"}}};
}

void MergeDnsConfig(const core::v1::PodDNSConfig& extra, DnsConfig& config) {
  const DnsWords servers = std::exchange(config.servers, {});
  AddEachOnce(config.servers, servers);
  AddEachOnce(config.servers, extra.nameservers());
  const DnsWords searches = std::exchange(config.searches, {});
  AddEachOnce(config.searches, searches);
  AddEachOnce(config.searches, extra.searches());
  for (const core::v1::PodDNSConfigOption& option : extra.options()) {
    SetDnsOption(config.options,
                 option.value().empty() ? option.name() : Cat(option.name(), ":", option.value()));
  }
}

void ApplyDnsLimits(PodDnsResult& result) {
  const auto warn = [&](std::string_view what, const DnsWords& kept) {
    result.warnings.push_back(
        {"DNSConfigForming",
         Cat("some ", what,
             " exceed the limits and are left out; these apply: ", absl::StrJoin(kept, " "))});
  };
  if (DnsWords& servers = result.config.servers; servers.size() > kMaxDnsServers) {
    servers.resize(kMaxDnsServers);
    warn("nameservers", servers);
  }
  DnsWords& searches = result.config.searches;
  const std::size_t wanted = searches.size();
  searches.resize(std::min(wanted, kMaxSearches));
  std::erase_if(searches, [](const std::string& name) { return name.size() > kMaxSearchLength; });
  while (absl::StrJoin(searches, " ").size() > kMaxSearchLineLength) searches.pop_back();
  if (searches.size() < wanted) warn("search domains", searches);
}

}  // namespace

absl::StatusOr<DnsConfig> ParseResolvConf(std::string_view text) {
  DnsConfig config;
  int number = 0;
  const std::string lines = absl::StrReplaceAll(absl::StripPrefix(ToAbsl(text), "\xEF\xBB\xBF"),
                                                {{"\r\n", "\n"}, {"\r", "\n"}});
  for (const absl::string_view line : absl::StrSplit(lines, '\n')) {
    ++number;
    const auto problem = [&](std::string_view what) {
      return absl::InvalidArgumentError(Cat("line ", number, ": ", what));
    };
    if (line.find('\0') != line.npos) return problem("a NUL byte; save the file as UTF-8");
    const DnsWords words = WordsBeforeComment(line);
    if (words.empty()) continue;
    const DnsWords values(words.begin() + 1, words.end());
    if (words[0] == "nameserver") {
      if (values.empty()) return problem("nameserver has no address");
      config.servers.push_back(values[0]);
    } else if (words[0] == "search") {
      config.searches = values;
    } else if (words[0] == "options") {
      for (const std::string& option : values) SetDnsOption(config.options, option);
    }
  }
  return config;
}

absl::Status ValidateClusterDns(const ClusterDns& cluster) {
  for (const std::string& server : cluster.servers) {
    if (!IpAddress::Parse(server)) {
      return absl::InvalidArgumentError(
          Cat("the cluster DNS server ", Quote(server), " is not an IP address"));
    }
  }
  const std::string_view domain = ToStd(absl::StripSuffix(cluster.domain, "."));
  if (const NameProblems problems = CheckDnsSubdomain(domain);
      !cluster.domain.empty() && !problems.empty()) {
    return absl::InvalidArgumentError(
        Cat("the cluster domain ", Quote(cluster.domain), " is invalid: ", *problems.begin()));
  }
  return absl::OkStatus();
}

DnsConfig LoopbackDns(const std::vector<std::string>& node_ips) {
  DnsConfig config{.searches = {"."}};
  for (const std::string& ip : node_ips) {
    AddOnce(config.servers,
            IpAddress::Parse(ip).value_or(IpAddress()).is_v6() ? "::1" : "127.0.0.1");
  }
  if (config.servers.empty()) config.servers = {"127.0.0.1"};
  return config;
}

PodDnsResult PodDns(const core::v1::Pod& pod, const ClusterDns& cluster, const DnsConfig& host) {
  PodDnsResult result = ApplyDnsPolicy(pod, cluster, host);
  if (pod.spec().has_dns_config()) MergeDnsConfig(pod.spec().dns_config(), result.config);
  if (!cluster.legacy_order) ApplyDnsLimits(result);
  return result;
}

}  // namespace keelson::node
