// SPDX-License-Identifier: Apache-2.0
//
// A pod's own name, and how it resolves others.
#include "api/core/pod_topics.h"
#include "keelson/meta/ip.h"
#include "re2/re2.h"

namespace keelson::rules {
namespace {

NameProblems CheckPodAddress(std::string_view text) {
  NameProblems problems;
  if (!IpAddress::Parse(text)) problems.Add("must be an IP address, such as 192.0.2.1 or fd00::1");
  return problems;
}

NameProblems CheckSearchDomain(std::string_view name) {
  static const auto* const kDomain =
      new RE2(R"(_?[a-z0-9](?:[-_a-z0-9]*[a-z0-9])?(?:\._?[a-z0-9](?:[-_a-z0-9]*[a-z0-9])?)*)");
  NameProblems problems;
  if (name == ".") return problems;
  if (name.ends_with('.')) name.remove_suffix(1);
  if (name.size() > 253 || !RE2::FullMatch({name.data(), name.size()}, *kDomain)) {
    problems.Add("must be a lower-case domain name of at most 253 bytes");
  }
  return problems;
}

void ValidateDnsConfig(const core::v1::PodDNSConfig& config, const Field& field) {
  const Field servers = field / "nameservers";
  if (config.nameservers_size() > 3)
    servers.Invalid(config.nameservers_size(), "must be at most 3");
  servers.Names(config.nameservers(), CheckPodAddress);
  const Field searches = field / "searches";
  std::size_t line_size = 0;
  for (const std::string& domain : config.searches()) line_size += domain.size() + 1;
  if (config.searches_size() > 32 || line_size > 2048 + 1) {
    searches.Invalid(config.searches_size(),
                     "must be at most 32, and 2048 bytes with spaces between");
  }
  searches.Names(config.searches(), CheckSearchDomain);
  (field / "options").Each(config.options(), [](const auto& option, const Field& at) {
    at.Present(option.name(), "needs a name");
  });
}

}  // namespace

void ValidatePodDns(const core::v1::PodSpec& spec, const Field& field) {
  (field / "dnsPolicy")
      .OneOf(spec.dns_policy(), {"ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"});
  if (spec.dns_policy() == "None" && spec.dns_config().nameservers().empty()) {
    const Field config = field / "dnsConfig";
    (spec.has_dns_config() ? config / "nameservers" : config)
        .Required("a dnsPolicy of None needs a name server");
  } else if (spec.has_dns_config()) {
    ValidateDnsConfig(spec.dns_config(), field / "dnsConfig");
  }
  if (!spec.hostname().empty()) (field / "hostname").Name(spec.hostname(), CheckDnsLabel);
  if (!spec.subdomain().empty()) (field / "subdomain").Name(spec.subdomain(), CheckDnsLabel);
  (field / "hostAliases").Each(spec.host_aliases(), [](const auto& alias, const Field& at) {
    (at / "ip").Name(alias.ip(), CheckPodAddress);
    (at / "hostnames").Names(alias.hostnames(), CheckDnsSubdomain);
  });
}

}  // namespace keelson::rules
