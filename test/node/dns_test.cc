// SPDX-License-Identifier: Apache-2.0
#include "keelson/node/dns.h"

#include "absl/strings/str_join.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "support/check.h"

namespace keelson::node {
namespace {

struct DnsCase {
  DnsCase() { pod.mutable_metadata()->set_namespace_("shop"); }

  core::v1::PodSpec& spec() { return *pod.mutable_spec(); }
  core::v1::PodDNSConfig& extra() { return *spec().mutable_dns_config(); }
  void AddOption(const std::string& name, const std::string& value) {
    core::v1::PodDNSConfigOption& option = *extra().add_options();
    option.set_name(name);
    option.set_value(value);
  }

  static std::string Show(const DnsConfig& config) {
    return absl::StrJoin(config.servers, " ") + " | " + absl::StrJoin(config.searches, " ") +
           " | " + absl::StrJoin(config.options, " ");
  }
  // "servers | searches | options", and then the reason of each warning.
  std::string Result() const {
    const PodDnsResult result = PodDns(pod, cluster, host);
    std::string text = Show(result.config);
    for (const auto& warning : result.warnings) text += " !" + warning.reason;
    return text;
  }

  core::v1::Pod pod;
  ClusterDns cluster{{"10.0.0.10"}, "k.local"};
  DnsConfig host{{"192.0.2.53"}, {"corp.test."}, {"rotate"}};
};

TEST_CASE("in resolv.conf, servers and options add up and the last search line wins") {
  const DnsConfig config = test::Ok(ParseResolvConf(
      "# nameserver 192.0.2.1\nnameserver 192.0.2.2\nsearch old.test\noptions ndots:1 rotate\n"
      "domain other.test\n\nnameserver fe80::1%eth0\nsearch a.test b.test.\noptions ndots:3"));
  CHECK(DnsCase::Show(config) == "192.0.2.2 fe80::1%eth0 | a.test b.test. | ndots:3 rotate");
  CHECK(test::Ok(ParseResolvConf("")) == DnsConfig());
}

TEST_CASE("resolv.conf may have a byte order mark, any line ends, tabs and trailing comments") {
  const DnsConfig config = test::Ok(ParseResolvConf(
      "\xEF\xBB\xBFnameserver\t192.0.2.2\r  search  a.test # not b.test\r\n; options x\r\n"));
  CHECK(DnsCase::Show(config) == "192.0.2.2 | a.test | ");
}

TEST_CASE("a resolv.conf that cannot be read as meant is refused by line") {
  CHECK(ParseResolvConf("search a\nnameserver # none\n").status().message() ==
        "line 2: nameserver has no address");
  CHECK(absl::IsInvalidArgument(ParseResolvConf({"n\0a\0", 4}).status()));
}

TEST_CASE_METHOD(DnsCase, "ClusterFirst uses the cluster's server alone, with dnsConfig merged") {
  spec().set_dns_policy(GENERATE("", "ClusterFirst", "ClusterFirstWithHostNet"));
  CHECK(Result() == "10.0.0.10 | shop.svc.k.local svc.k.local k.local corp.test | ndots:5");
  extra().add_nameservers("192.0.2.9");
  AddOption("ndots", "2");
  CHECK(Result() ==
        "10.0.0.10 192.0.2.9 | shop.svc.k.local svc.k.local k.local corp.test | ndots:2");
}

TEST_CASE_METHOD(DnsCase, "the host's search domains lose their dots and duplicates") {
  host.searches = {"k.local.", ".", "corp.test", "corp.test."};
  CHECK(Result() == "10.0.0.10 | shop.svc.k.local svc.k.local k.local corp.test | ndots:5");
  cluster.domain = "";
  CHECK(Result() == "10.0.0.10 | k.local corp.test | ndots:5");
}

TEST_CASE_METHOD(DnsCase, "Default, and ClusterFirst on the host's network, bypass the cluster") {
  spec().set_dns_policy("Default");
  CHECK(Result() == "192.0.2.53 | corp.test | rotate");
  spec().set_dns_policy("ClusterFirst");
  spec().set_host_network(true);
  CHECK(Result() == "192.0.2.53 | corp.test | rotate");
  spec().set_dns_policy("ClusterFirstWithHostNet");
  CHECK(Result().starts_with("10.0.0.10 | shop.svc"));
}

TEST_CASE_METHOD(DnsCase, "without a cluster DNS server a pod gets the host's and a warning") {
  cluster.servers.clear();
  CHECK(Result() == "192.0.2.53 | corp.test | rotate !MissingClusterDNS");
}

TEST_CASE_METHOD(DnsCase, "a node with no resolv.conf offers its loopback addresses") {
  host = LoopbackDns({"192.0.2.7", "2001:db8::7"});
  CHECK(Result() == "10.0.0.10 | shop.svc.k.local svc.k.local k.local | ndots:5");
  spec().set_dns_policy("Default");
  CHECK(Result() == "127.0.0.1 ::1 | . | ");
  CHECK(LoopbackDns({}) == LoopbackDns({"192.0.2.7"}));
}

TEST_CASE_METHOD(DnsCase, "the dnsPolicy None gives dnsConfig alone, in order and once each") {
  spec().set_dns_policy("None");
  for (const char* server : {"192.0.2.2", "192.0.2.1", "192.0.2.2"})
    extra().add_nameservers(server);
  for (const char* search : {"b.test.", "a.test", "b.test."}) extra().add_searches(search);
  AddOption("ndots", "1");
  AddOption("edns0", "");
  AddOption("ndots", "4");
  CHECK(Result() == "192.0.2.2 192.0.2.1 | b.test. a.test | ndots:4 edns0");
}

TEST_CASE_METHOD(DnsCase, "a pod keeps three nameservers") {
  spec().set_dns_policy("Default");
  extra().add_nameservers("192.0.2.1");
  extra().add_nameservers("192.0.2.2");
  CHECK(Result() == "192.0.2.53 192.0.2.1 192.0.2.2 | corp.test | rotate");
  extra().add_nameservers("192.0.2.3");
  CHECK(Result() == "192.0.2.53 192.0.2.1 192.0.2.2 | corp.test | rotate !DNSConfigForming");
}

TEST_CASE_METHOD(DnsCase, "search domains are cut by count, then length, then the line's length") {
  using Lengths = std::vector<std::size_t>;
  spec().set_dns_policy("Default");
  const auto kept = [&](const Lengths& lengths) {
    host.searches.clear();
    for (const std::size_t length : lengths) host.searches.emplace_back(length, 'a');
    const PodDnsResult result = PodDns(pod, cluster, host);
    CHECK(result.warnings.size() == (result.config.searches.size() < lengths.size() ? 1 : 0));
    return result.config.searches.size();
  };
  CHECK(kept(Lengths(32, 1)) == 32);
  Lengths many(40, 1);
  CHECK(kept(many) == 32);
  many[0] = 254;
  CHECK(kept(many) == 31);
  Lengths full(8, 253);  // With their spaces, 2031 characters.
  full.push_back(16);
  CHECK(kept(full) == 9);
  full.back() = 17;
  CHECK(kept(full) == 8);
}

TEST_CASE_METHOD(DnsCase, "in the 2015 order the host's servers follow the cluster's") {
  cluster.legacy_order = true;
  CHECK(Result() == "10.0.0.10 192.0.2.53 | shop.k.local k.local corp.test. | ");
  SECTION("with no limit") {
    host.servers = {"192.0.2.1", "192.0.2.2", "192.0.2.3"};
    CHECK(Result().starts_with("10.0.0.10 192.0.2.1 192.0.2.2 192.0.2.3 |"));
  }
  SECTION("the domain works alone") {
    cluster.servers.clear();
    CHECK(Result() == "192.0.2.53 | shop.k.local k.local corp.test. | ");
  }
  SECTION("the server works alone") {
    cluster.domain = "";
    CHECK(Result() == "10.0.0.10 192.0.2.53 | corp.test. | ");
  }
  SECTION("Default is still the bypass") {
    spec().set_dns_policy("Default");
    CHECK(Result() == "192.0.2.53 | corp.test. | rotate");
  }
}

TEST_CASE("cluster DNS settings must be addresses and a domain") {
  CHECK_OK(ValidateClusterDns({}));
  CHECK_OK(ValidateClusterDns({{"10.0.0.10", "fd00::a"}, "cluster.local."}));
  CHECK_THAT(test::MessageOf(ValidateClusterDns({{"10.0.0.10:53"}})),
             Catch::Matchers::EndsWith("\"10.0.0.10:53\" is not an IP address"));
  CHECK(absl::IsInvalidArgument(ValidateClusterDns({{}, "two words"})));
}

}  // namespace
}  // namespace keelson::node
