// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "keelson/admission/defaults.h"
#include "keelson/apiserver/request_header.h"
#include "keelson/http/tls.h"
#include "keelson/server/assembly.h"
#include "keelson/tokens/tokens.h"

namespace keelson {

namespace webhook {
class ServiceResolver;
}  // namespace webhook

// How this server and the extension servers behind its APIServices know each other. Those read the
// last two members from the ConfigMap kube-system/extension-apiserver-authentication, which is
// published if either has an authority.
struct AggregationOptions {
  // The client certificate that is shown to them. Without one they cannot trust the caller's name.
  std::optional<http::Credentials> proxy_client;
  // With `authorities`, this server too believes a front proxy.
  RequestHeaderOptions request_header;
  // PEM certificates that vouch for users. Only published: a port goes by its ServeOptions.
  std::string client_authorities;
};

// How this server calls the API of a node that it does not run itself. See docs/node-api.md.
struct NodeClientOptions {
  // The client certificate that is shown to nodes. Without one, they refuse it.
  std::optional<http::Credentials> credentials;
  // PEM certificates, one of which must vouch for a node's address. With none, as in Kubernetes,
  // any node is believed.
  std::string authorities;
  // A node is dialled at its first address of the first of these types that it has.
  std::vector<std::string> address_types = {"Hostname", "InternalDNS", "InternalIP", "ExternalDNS",
                                            "ExternalIP"};
};

struct BuiltinResourceOptions {
  // Where Services get their cluster IPs and node ports. The block is IPv4 or IPv6, and its first
  // address goes to `default/kubernetes`. Give the same to all servers that share a storage.
  std::string service_cluster_ip_range = "10.0.0.0/16";
  std::string service_node_port_range = "30000-32767";
  // Lets Endpoints and EndpointSlices hold loopback addresses, and the API proxy dial them. It is
  // for tests and local use: whoever may proxy can then reach this machine's private ports.
  bool allow_loopback_backends = false;
  // Lets a webhook's or an APIService's Service have a loopback `externalName`, as Kubernetes does.
  // It too is for tests: whoever may edit that Service can have those calls sent to this machine.
  bool allow_loopback_external_names = false;
  // Finds the webhooks and the extension servers; see keelson/webhook/resolver.h. Null finds a
  // `service` at one of its ready endpoints or at its external name, among the addresses that the
  // API proxy may dial.
  std::shared_ptr<webhook::ServiceResolver> service_resolver;
  admission::DefaultPluginOptions admission;
  ServiceAccountTokenOptions tokens;
  // The server does the controllers' work itself: it keeps the rules of aggregating ClusterRoles,
  // and componentstatuses needs no Lease as proof. A control plane with `controllers` sets it.
  bool runs_controllers = false;
  AggregationOptions aggregation;
  NodeClientOptions node_client;
};

// Serves Kubernetes' built-in resources, and makes the system namespaces. The server's Scheme must
// hold all of BuiltinScheme().
//
// The extension fails with InvalidArgument if a range, a token option or a node option is
// malformed, or an admission plugin's name is refused.
Extension BuiltinResources(BuiltinResourceOptions options = {});

}  // namespace keelson
