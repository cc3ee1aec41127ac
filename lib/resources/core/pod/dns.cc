// SPDX-License-Identifier: Apache-2.0
//
// A pod's own name, and how it resolves others.
#include "keelson/rules/address.h"
#include "re2/re2.h"
#include "resources/core/pod/topics.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

NameProblems CheckSearchDomain(std::string_view name) {
  static const auto* const kDomain =
      new RE2(R"(_?[a-z0-9](?:[-_a-z0-9]*[a-z0-9])?(?:\._?[a-z0-9](?:[-_a-z0-9]*[a-z0-9])?)*)");
  NameProblems problems;
  if (name == ".") return problems;
  if (name.ends_with('.')) name.remove_suffix(1);
  if (name.size() > 253) problems.Add("must be no more than 253 characters");
  if (!RE2::FullMatch({name.data(), name.size()}, *kDomain)) {
    problems.Add(
        "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '_', "
        "'-' or '.'");
  }
  return problems;
}

void ValidateDnsConfig(const core::v1::PodDNSConfig& config, const Field& field) {
  const Field servers = field / "nameservers";
  if (config.nameservers_size() > 3) {
    servers.Invalid(ShownValue(config.nameservers()), "must not have more than 3 nameservers");
  }
  servers.Each(config.nameservers(), rules::ValidateAddress);
  const Field searches = field / "searches";
  std::size_t line_size = 0;
  for (const std::string& domain : config.searches()) line_size += domain.size() + 1;
  if (config.searches_size() > 32) {
    searches.Invalid(ShownValue(config.searches()), "must not have more than 32 search paths");
  }
  if (line_size > 2048 + 1) {
    searches.Invalid(
        ShownValue(config.searches()),
        "must not have more than 2048 characters (including spaces) in the search list");
  }
  searches.Names(config.searches(), CheckSearchDomain);
  (field / "options").Each(config.options(), [](const auto& option, const Field& at) {
    at.Present(option.name(), "must not be empty");
  });
}

}  // namespace

void ValidatePodDns(const core::v1::PodSpec& spec, const Field& field) {
  (field / "dnsPolicy")
      .OneOf(spec.dns_policy(), {"ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"});
  if (spec.dns_policy() == "None" && !spec.has_dns_config()) {
    (field / "dnsConfig").Required("must provide `dnsConfig` when `dnsPolicy` is None");
  } else if (spec.dns_policy() == "None" && spec.dns_config().nameservers().empty()) {
    (field / "dnsConfig" / "nameservers")
        .Required("must provide at least one DNS nameserver when `dnsPolicy` is None");
  } else if (spec.has_dns_config()) {
    ValidateDnsConfig(spec.dns_config(), field / "dnsConfig");
  }
  if (!spec.hostname().empty()) (field / "hostname").Name(spec.hostname(), CheckDnsLabel);
  if (!spec.subdomain().empty()) (field / "subdomain").Name(spec.subdomain(), CheckDnsLabel);
  (field / "hostAliases").Each(spec.host_aliases(), [](const auto& alias, const Field& at) {
    rules::ValidateAddress(alias.ip(), at / "ip");
    (at / "hostnames").Names(alias.hostnames(), CheckDnsSubdomain);
  });
}

}  // namespace keelson::resources
