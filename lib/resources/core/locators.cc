// SPDX-License-Identifier: Apache-2.0
//
// Where the API proxy finds services, pods and nodes.
#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "base/random.h"
#include "base/strings.h"
#include "keelson/api/core/v1/endpoints.pb.h"
#include "keelson/api/core/v1/node.pb.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/api/core/v1/service.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/validation.h"
#include "keelson/rest/locator.h"
#include "resources/core/core.h"
#include "resources/core/node_finder.h"

namespace keelson::resources {
namespace {

// The object of that name in the call's namespace.
absl::StatusOr<std::shared_ptr<const Object>> ReadNamed(Store& store, const rest::Call& call,
                                                        const std::string& name) {
  KEELSON_ASSIGN_OR_RETURN(const SharedObject found,
                           store.Get(SystemCall(call.ctx, call.namespace_, name), {}));
  return found.object();
}

// 0 if the id has no port.
absl::StatusOr<std::uint16_t> NumberedPort(const rest::ProxyId& id) {
  if (id.port.empty() || id.port_number()) return id.port_number().value_or(0);
  return BadRequestError(Cat("the port ", Quote(id.port), " is not a number from 1 to 65535"));
}

absl::Status NoBackendError(std::string_view what, const rest::ProxyId& id) {
  return MakeError(Reason::kServiceUnavailable, Cat("no ", what, " ", Quote(id.name)));
}

template <MessageType T>
class StoreLocator : public rest::Locator {
 public:
  explicit StoreLocator(const Catalog& catalog)
      : store_(catalog.Find<T>()), allow_loopback_(catalog.options().allow_loopback_backends) {}

  const Kind& kind() const final { return store_->kind(); }

 protected:
  auto Read(const rest::Call& call) const { return ReadNamed(*store_, call, call.name); }

  absl::StatusOr<rest::Location> At(bool tls, const std::string& host, int port) const {
    return JudgedLocation(tls, host, port, allow_loopback_);
  }

 private:
  const std::shared_ptr<Store> store_;
  const bool allow_loopback_;
};

class PodLocator final : public StoreLocator<core::v1::Pod> {
 public:
  using StoreLocator::StoreLocator;

  absl::StatusOr<rest::Location> Locate(const rest::Call& call, const rest::ProxyId& id) override {
    KEELSON_ASSIGN_OR_RETURN(const auto object, Read(call));
    const auto& pod = object->As<core::v1::Pod>();
    KEELSON_ASSIGN_OR_RETURN(int port, NumberedPort(id));
    for (const auto& container : pod.spec().containers()) {
      if (port == 0 && !container.ports().empty()) port = container.ports(0).container_port();
    }
    return At(id.tls, pod.status().pod_ip(), port);
  }
};

class NodeLocator final : public StoreLocator<core::v1::Node> {
 public:
  explicit NodeLocator(const Catalog& catalog) : StoreLocator(catalog), finder_(catalog) {}

  absl::StatusOr<rest::Location> Locate(const rest::Call& call, const rest::ProxyId& id) override {
    KEELSON_ASSIGN_OR_RETURN(const std::uint16_t port, NumberedPort(id));
    return finder_.FindPort(call.ctx, call.name, id.tls, port);
  }

 private:
  const NodeFinder finder_;
};

class ServiceLocator final : public StoreLocator<core::v1::Service> {
 public:
  explicit ServiceLocator(const Catalog& catalog)
      : StoreLocator(catalog),
        endpoints_(catalog.Find<core::v1::Endpoints>()),
        pods_(catalog.Find<core::v1::Pod>()) {}

  absl::StatusOr<rest::Location> Locate(const rest::Call& call, const rest::ProxyId& id) override {
    KEELSON_ASSIGN_OR_RETURN(const std::string port_name, PortName(call, id));
    const auto endpoints = ReadNamed(*endpoints_, call, id.name);
    if (absl::IsNotFound(endpoints.status()))
      return NotFoundError(kind().group_resource(), id.name);
    KEELSON_RETURN_IF_ERROR(endpoints.status());

    std::vector<Candidate> left = CandidatesOf((*endpoints)->As<core::v1::Endpoints>(), port_name);
    for (; !left.empty(); left.pop_back()) {
      std::swap(left[RandomBelow(left.size())], left.back());
      const Candidate& chosen = left.back();
      KEELSON_ASSIGN_OR_RETURN(const bool genuine, BelongsToItsPod(call, *chosen.address));
      if (genuine) return At(id.tls, chosen.address->ip(), chosen.port);
    }
    return NoBackendError("endpoints available for service", id);
  }

 private:
  struct Candidate {
    const core::v1::EndpointAddress* address;
    int port;
  };

  static std::vector<Candidate> CandidatesOf(const core::v1::Endpoints& endpoints,
                                             const std::string& port_name) {
    std::vector<Candidate> all;
    for (const auto& subset : endpoints.subsets()) {
      for (const auto& port : subset.ports()) {
        if (port.name() != port_name) continue;
        for (const auto& address : subset.addresses()) all.push_back({&address, port.port()});
      }
    }
    return all;
  }

  absl::StatusOr<std::string> PortName(const rest::Call& call, const rest::ProxyId& id) const {
    std::int64_t number = 0;
    if (!absl::SimpleAtoi(id.port, &number)) return id.port;
    KEELSON_ASSIGN_OR_RETURN(const auto service, Read(call));
    for (const auto& port : service->As<core::v1::Service>().spec().ports()) {
      if (port.port() == number) return port.name();
    }
    return NoBackendError(Cat("service port ", number, " found for service"), id);
  }

  // Otherwise, whoever may write Endpoints could aim the server at any address.
  absl::StatusOr<bool> BelongsToItsPod(const rest::Call& call,
                                       const core::v1::EndpointAddress& address) const {
    const auto& target = address.target_ref();
    const bool elsewhere = !target.namespace_().empty() && target.namespace_() != call.namespace_;
    if (elsewhere || target.name().empty() || !CheckDnsSubdomain(target.name()).empty())
      return false;
    const auto pod = ReadNamed(*pods_, call, target.name());
    if (absl::IsNotFound(pod.status())) return false;
    KEELSON_RETURN_IF_ERROR(pod.status());
    const std::optional<IpAddress> wanted = IpAddress::Parse(address.ip());
    return std::ranges::any_of(
        (*pod)->As<core::v1::Pod>().status().pod_ips(),
        [&](const auto& own) { return IpAddress::Parse(own.ip()) == wanted; });
  }

  const std::shared_ptr<Store> endpoints_;
  const std::shared_ptr<Store> pods_;
};

}  // namespace

absl::Status AddProxies(Catalog& catalog) {
  const auto add = [&catalog](const std::shared_ptr<rest::Locator>& locator) {
    catalog.AddSubresource(locator->kind(), "proxy", locator);
  };
  add(std::make_shared<NodeLocator>(catalog));
  add(std::make_shared<PodLocator>(catalog));
  add(std::make_shared<ServiceLocator>(catalog));
  return absl::OkStatus();
}

}  // namespace keelson::resources
