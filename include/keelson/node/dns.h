// SPDX-License-Identifier: Apache-2.0
//
// What goes into a pod's resolv.conf. These are pure functions: the caller reads the host's file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace keelson::core::v1 {
class Pod;
}  // namespace keelson::core::v1

namespace keelson::node {

// The contents of a resolv.conf.
struct DnsConfig {
  std::vector<std::string> servers;
  std::vector<std::string> searches;  // As written: PodDns drops the host's trailing dots.
  std::vector<std::string> options;   // Each is "name" or "name:value".

  bool operator==(const DnsConfig&) const = default;
};

// `nameserver` lines add up, the last `search` line wins, and an option replaces an earlier one of
// its name. Other keywords are skipped, and so is a comment: from a word that begins with # or ;.
//
// InvalidArgument, naming the line: a `nameserver` with no address, or a NUL byte.
absl::StatusOr<DnsConfig> ParseResolvConf(std::string_view text);

struct ClusterDns {
  std::vector<std::string> servers;  // IP addresses.
  std::string domain;                // Such as "cluster.local".

  // As Kubernetes did in 2015: the host's servers follow the cluster's, the search list begins
  // with NAMESPACE.DOMAIN and DOMAIN, either setting works without the other, and there are no
  // default options and no limits.
  bool legacy_order = false;
};

// InvalidArgument: a server that is not an IP address, or a domain that is not a DNS name.
absl::Status ValidateClusterDns(const ClusterDns& cluster);

// Stands in for the host's file on a node that is told to read none: a server on the loopback
// address of each family among `node_ips`, or on 127.0.0.1 if there are none.
DnsConfig LoopbackDns(const std::vector<std::string>& node_ips);

struct PodDnsResult {
  // To be recorded as a Warning event on the pod.
  struct Warning {
    std::string reason;  // MissingClusterDNS or DNSConfigForming.
    std::string message;
  };

  DnsConfig config;
  std::vector<Warning> warnings;
};

// Applies the pod's dnsPolicy, then its dnsConfig, then the limits: 3 servers, and 32 search
// domains of 253 characters each and 2048 in all.
PodDnsResult PodDns(const core::v1::Pod& pod, const ClusterDns& cluster, const DnsConfig& host);

}  // namespace keelson::node
