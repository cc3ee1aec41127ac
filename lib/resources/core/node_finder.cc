// SPDX-License-Identifier: Apache-2.0
#include "resources/core/node_finder.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/x509.h"
#include "keelson/meta/errors.h"
#include "keelson/server/stores.h"

namespace keelson::resources {
namespace {

constexpr std::uint16_t kUsualKubeletPort = 10250;

// 0 if it reports none.
std::uint16_t ReportedApiPort(const core::v1::Node& node) {
  const int port = node.status().daemon_endpoints().kubelet_endpoint().port();
  return std::in_range<std::uint16_t>(port) ? static_cast<std::uint16_t>(port) : 0;
}

bool IsSimulatedNode(const core::v1::Node& node) {
  return node.status().node_info().container_runtime_version().starts_with("simulated://");
}

absl::Status NoNodeApiError(const core::v1::Node& node) {
  return MakeError(
      Reason::kServiceUnavailable,
      Cat("node ", Quote(node.metadata().name()),
          IsSimulatedNode(node) ? " is simulated and has no port: only a server that runs it can "
                                  "reach it, and only its API"
                                : " serves no API: its status.daemonEndpoints has no port"));
}

}  // namespace

absl::Status CheckNodeClientOptions(const NodeClientOptions& options) {
  const auto refuse = [](std::string_view what, std::string_view why) {
    return absl::InvalidArgumentError(Cat(what, " for nodes: ", why));
  };
  if (options.credentials) {
    const absl::Status usable = http::CheckCredentials(*options.credentials);
    if (!usable.ok()) return refuse("the client certificate", ToStd(usable.message()));
  }
  if (!options.authorities.empty()) {
    const absl::Status usable = http::CheckAuthorities(options.authorities);
    if (!usable.ok()) return refuse("the authority", ToStd(usable.message()));
  }
  if (options.address_types.empty()) return refuse("the address types", "there are none");
  const std::vector<std::string> known = NodeClientOptions().address_types;
  for (const std::string& type : options.address_types) {
    if (std::find(known.begin(), known.end(), type) != known.end()) continue;
    return refuse("the address types",
                  Cat(Quote(type), " is not one, as InternalIP and Hostname are"));
  }
  return absl::OkStatus();
}

NodeFinder::NodeFinder(const Catalog& catalog)
    : nodes_(catalog.Find<core::v1::Node>()),
      local_(catalog.assembly().local_nodes),
      options_(catalog.options().node_client),
      allow_loopback_(catalog.options().allow_loopback_backends) {}

absl::StatusOr<rest::Location> NodeFinder::FindApi(const Context& ctx,
                                                   const std::string& name) const {
  if (rest::Location own = OwnApi(name); own.handler != nullptr) return own;
  KEELSON_ASSIGN_OR_RETURN(const auto object, Read(ctx, name));
  const auto& node = object->As<core::v1::Node>();
  if (ReportedApiPort(node) == 0) return NoNodeApiError(node);
  return ApiAt(node, ReportedApiPort(node));
}

absl::StatusOr<rest::Location> NodeFinder::FindPort(const Context& ctx, const std::string& name,
                                                    bool tls, std::uint16_t port) const {
  KEELSON_ASSIGN_OR_RETURN(const auto object, Read(ctx, name));
  const auto& node = object->As<core::v1::Node>();
  const std::uint16_t reported = ReportedApiPort(node);
  const std::uint16_t api_port = reported != 0 ? reported : kUsualKubeletPort;
  const bool to_api = port == 0 || port == api_port;
  if (rest::Location own = OwnApi(name); to_api && own.handler != nullptr) return own;
  // Its address is only data, and may be some real machine's.
  if (reported == 0 && IsSimulatedNode(node)) return NoNodeApiError(node);
  return to_api ? ApiAt(node, api_port) : At(node, tls, port);
}

absl::StatusOr<std::shared_ptr<const Object>> NodeFinder::Read(const Context& ctx,
                                                               const std::string& name) const {
  KEELSON_ASSIGN_OR_RETURN(const SharedObject found, nodes_->Get(SystemCall(ctx, "", name), {}));
  return found.object();
}

rest::Location NodeFinder::OwnApi(const std::string& name) const {
  return {.tls = true, .host = name, .port = kUsualKubeletPort, .handler = local_->Find(name)};
}

absl::StatusOr<rest::Location> NodeFinder::At(const core::v1::Node& node, bool tls,
                                              std::uint16_t port) const {
  for (const std::string& type : options_.address_types) {
    for (const core::v1::NodeAddress& address : node.status().addresses()) {
      if (address.type() == type)
        return JudgedLocation(tls, address.address(), port, allow_loopback_);
    }
  }
  return MakeError(Reason::kServiceUnavailable,
                   Cat("no address found for node ", Quote(node.metadata().name())));
}

absl::StatusOr<rest::Location> NodeFinder::ApiAt(const core::v1::Node& node,
                                                 std::uint16_t port) const {
  KEELSON_ASSIGN_OR_RETURN(rest::Location location, At(node, /*tls=*/true, port));
  location.authorities = options_.authorities;
  if (options_.credentials) {
    location.client_certificate = options_.credentials->certificate;
    location.client_key = options_.credentials->key;
  }
  return location;
}

absl::StatusOr<rest::Location> JudgedLocation(bool tls, const std::string& host, int port,
                                              bool allow_loopback) {
  const std::optional<IpAddress> address = IpAddress::Parse(host);
  if (host.empty() || (address && !rest::MayProxyTo(*address, allow_loopback))) {
    return BadRequestError("address not allowed");
  }
  return rest::Location{.tls = tls,
                        .host = host,
                        .port = static_cast<std::uint16_t>(port),
                        .allow_loopback = allow_loopback};
}

}  // namespace keelson::resources
