// SPDX-License-Identifier: Apache-2.0
#include "proxy/nat_rules.h"

#include "absl/strings/substitute.h"
#include "base/strings.h"

namespace keelson::proxy {
namespace {

// The rules stand even with no portal: without them the kernel would stop tracking, and so break,
// the connections that outlive theirs.
constexpr char kChains[] = R"(table inet keelson_proxy {
  chain portals {}
  chain arriving { type nat hook prerouting priority -100; jump portals; }
  chain local { type nat hook output priority -100; jump portals; }
  chain listeners { type filter hook input priority 0; }
}
)";

// $0 is the family as a header, $1 as a type, and $2 is the protocol.
constexpr char kGroup[] = R"(table inet keelson_proxy {
  map portals_$1_$2 { type $1_addr . inet_service : inet_service; }
  set listeners_$1_$2 { type inet_service; }
  chain portals { meta l4proto $2 redirect to : $0 daddr . $2 dport map @portals_$1_$2; }
  chain listeners {
    ct state new ct status & dnat == 0 meta nfproto $1 $2 dport @listeners_$1_$2 reject;
  }
}
)";

void AppendGroup(std::string& script, bool v6, Protocol protocol,
                 const std::map<Portal, std::uint16_t>& redirects) {
  const char* const family = v6 ? "ipv6" : "ipv4";
  const char* const transport = protocol == Protocol::kTcp ? "tcp" : "udp";
  absl::SubstituteAndAppend(&script, kGroup, v6 ? "ip6" : "ip", family, transport);
  std::string portals;
  std::string listeners;
  for (const auto& [portal, port] : redirects) {
    if (portal.protocol != protocol || portal.address.ip.is_v6() != v6) continue;
    Append(portals, portal.address.ip.ToString(), " . ", portal.address.port, " : ", port, ",\n");
    Append(listeners, port, ",\n");
  }
  if (portals.empty()) return;
  constexpr char kElements[] = "add element inet keelson_proxy $0_$1_$2 {\n$3}\n";
  absl::SubstituteAndAppend(&script, kElements, "portals", family, transport, portals);
  absl::SubstituteAndAppend(&script, kElements, "listeners", family, transport, listeners);
}

}  // namespace

std::string NatRules(const std::map<Portal, std::uint16_t>& redirects) {
  std::string script = Cat(NoNatRules(), kChains);
  for (const bool v6 : {false, true}) {
    AppendGroup(script, v6, Protocol::kTcp, redirects);
    AppendGroup(script, v6, Protocol::kUdp, redirects);
  }
  return script;
}

std::string NoNatRules() {
  return "add table inet keelson_proxy\ndelete table inet keelson_proxy\n";
}

}  // namespace keelson::proxy
