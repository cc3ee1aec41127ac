// SPDX-License-Identifier: Apache-2.0
#include "resources/service/allocation.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/strings.h"
#include "keelson/api/core/service.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/rules/address.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

constexpr absl::Duration kReleaseTimeout = absl::Seconds(5);

absl::Status InvalidServiceError(std::string_view name, const FieldErrors& errors) {
  return InvalidError({"", "Service"}, name, errors);
}

// What a caller is told when the address or port that it named is refused.
absl::Status RefusedError(std::string_view name, const FieldPath& path, const Value& value,
                          std::string_view why) {
  FieldErrors errors;
  errors.Invalid(path, value, why);
  return InvalidServiceError(name, errors);
}

absl::Status AssignRequestedAddress(const Context& ctx, const AddressClaims& claims,
                                    const ObjectKey& key, const IpAddress& address, bool dry_run) {
  absl::Status status = claims.CheckUsable(ctx, address);
  if (status.ok() && !dry_run) status = claims.Take(ctx, address, key);
  if (!absl::IsOutOfRange(status) && !IsAlreadyExists(status)) return status;
  const std::string text = address.ToString();
  return RefusedError(key.name, "spec.clusterIPs", Value::Array{text},
                      Cat("failed to allocate IP ", text, ": ", status.message()));
}

absl::Status AssignAddress(const Context& ctx, const AddressClaims& claims, const ObjectKey& key,
                           core::v1::ServiceSpec& spec, bool dry_run) {
  if (const std::optional<IpAddress> requested = IpAddress::Parse(spec.cluster_ip())) {
    return AssignRequestedAddress(ctx, claims, key, *requested, dry_run);
  }
  // As in Kubernetes, a dry run shows the network's own address, which no Service can have.
  const absl::StatusOr<IpAddress> address =
      dry_run ? claims.range().network().first() : claims.TakeAny(ctx, key);
  if (absl::IsResourceExhausted(address.status())) {
    return InternalError(Cat("failed to allocate a serviceIP: ", address.status().message()));
  }
  KEELSON_RETURN_IF_ERROR(address.status());
  spec.set_cluster_ip(address->ToString());
  spec.add_cluster_ips(spec.cluster_ip());
  return absl::OkStatus();
}

// One attempt to give a Service its node ports out of those that are free.
class PortAssignment {
 public:
  PortAssignment(NodePortAllocator& ports, std::string_view name, bool dry_run)
      : ports_(ports), name_(name), dry_run_(dry_run) {}

  absl::Status Run(core::v1::ServiceSpec& spec, const core::v1::ServiceSpec* old) {
    KEELSON_RETURN_IF_ERROR(old == nullptr ? ForCreation(spec) : ForUpdate(spec, *old));
    if (!api::NeedsHealthCheckPort(spec) || (old != nullptr && api::NeedsHealthCheckPort(*old))) {
      return absl::OkStatus();
    }
    if (spec.health_check_node_port() == 0) {
      KEELSON_ASSIGN_OR_RETURN(const int number, TakeAny());
      spec.set_health_check_node_port(number);
    } else if (const absl::Status status = Take(spec.health_check_node_port()); !status.ok()) {
      return InternalError(Cat("failed to allocate requested HealthCheck NodePort ",
                               spec.health_check_node_port(), ": ", status.message()));
    }
    return absl::OkStatus();
  }

  const std::set<int>& taken() const { return taken_; }

 private:
  // The protocols of one port number share a node port, unless they ask for different ones.
  absl::Status ForCreation(core::v1::ServiceSpec& spec) {
    std::map<int, int> requested;
    for (const core::v1::ServicePort& port : spec.ports()) {
      if (port.node_port() != 0) requested.emplace(port.port(), port.node_port());
    }
    std::map<int, int> shared;
    for (int i = 0; i < spec.ports_size(); ++i) {
      core::v1::ServicePort& port = *spec.mutable_ports(i);
      if (port.node_port() == 0 && !api::GetsNodePorts(spec)) continue;
      int& number = shared[port.port()];
      if (number == 0 && requested.contains(port.port())) {
        number = requested[port.port()];
        KEELSON_RETURN_IF_ERROR(TakeFor(i, number));
      } else if (number == 0) {
        KEELSON_ASSIGN_OR_RETURN(number, TakeAny());
      }
      if (port.node_port() == 0) port.set_node_port(number);
      if (port.node_port() != number) KEELSON_RETURN_IF_ERROR(TakeFor(i, port.node_port()));
    }
    return absl::OkStatus();
  }

  absl::Status ForUpdate(core::v1::ServiceSpec& spec, const core::v1::ServiceSpec& old) {
    std::set<int> held = Holdings::Of(old).ports;
    held.erase(old.health_check_node_port());
    for (int i = 0; i < spec.ports_size(); ++i) {
      core::v1::ServicePort& port = *spec.mutable_ports(i);
      if (port.node_port() != 0) {
        if (held.insert(port.node_port()).second) {
          KEELSON_RETURN_IF_ERROR(TakeFor(i, port.node_port()));
        }
      } else if (api::GetsNodePorts(spec)) {
        KEELSON_ASSIGN_OR_RETURN(const int number, TakeAny());
        port.set_node_port(number);
      }
    }
    return absl::OkStatus();
  }

  // As in Kubernetes, a dry run minds only what is taken, and counts on from the last port.
  absl::Status Take(int number) {
    last_ = std::clamp(number, 0, 65535);
    taken_.insert(number);
    const absl::Status status = ports_.Allocate(number);
    return dry_run_ && absl::IsOutOfRange(status) ? absl::OkStatus() : status;
  }

  absl::Status TakeFor(int index, int number) {
    const absl::Status status = Take(number);
    if (status.ok()) return absl::OkStatus();
    return RefusedError(name_, FieldPath("spec.ports") / index / "nodePort", number,
                        ToStd(status.message()));
  }

  absl::StatusOr<int> TakeAny() {
    if (dry_run_) return last_ = last_ % 65535 + 1;
    absl::StatusOr<int> number = ports_.AllocateNext();
    if (!number.ok()) {
      return InternalError(Cat("failed to allocate a nodePort: ", number.status().message()));
    }
    taken_.insert(*number);
    return number;
  }

  NodePortAllocator& ports_;
  const std::string_view name_;
  const bool dry_run_;
  std::set<int> taken_;
  int last_ = 32768;
};

// Returns the ports that it claimed.
absl::StatusOr<std::set<int>> AssignPorts(const Context& ctx, const PortClaims& claims,
                                          core::v1::Service& service,
                                          const core::v1::ServiceSpec* old, bool dry_run) {
  const core::v1::ServiceSpec sent = service.spec();
  std::set<int> taken;
  const auto assign = [&](PortClaims::Snapshot& snapshot) {
    *service.mutable_spec() = sent;
    PortAssignment assignment(snapshot.ports, service.metadata().name(), dry_run);
    absl::Status status = assignment.Run(*service.mutable_spec(), old);
    taken = assignment.taken();
    return status;
  };
  if (dry_run) {
    KEELSON_ASSIGN_OR_RETURN(PortClaims::Snapshot snapshot, claims.Read(ctx));
    KEELSON_RETURN_IF_ERROR(assign(snapshot));
  } else {
    KEELSON_RETURN_IF_ERROR(claims.Update(ctx, assign));
  }
  return taken;
}

}  // namespace

absl::StatusOr<rest::Settle> ServiceAllocation::Reserve(const Context& ctx,
                                                        core::v1::Service& service,
                                                        const core::v1::Service* old,
                                                        bool dry_run) const {
  core::v1::ServiceSpec& spec = *service.mutable_spec();
  const core::v1::ServiceSpec* before = old != nullptr ? &old->spec() : nullptr;
  const ObjectKey key{service.metadata().namespace_(), service.metadata().name()};
  FieldErrors errors;
  CompleteServiceSpec(spec, before, rules::FamilyOf(addresses.range().first()),
                      Field(errors) / "spec");
  if (!errors.empty()) return InvalidServiceError(key.name, errors);

  Holdings taken;
  if (!api::IsExternalName(spec) && !api::IsHeadless(spec) &&
      (before == nullptr || api::IsExternalName(*before))) {
    // No claim can be stored for an owner with such a name, and validation is about to refuse it.
    const bool pretend = dry_run || key.name.empty() || !CheckPathSegmentName(key.name).empty();
    KEELSON_RETURN_IF_ERROR(AssignAddress(ctx, addresses, key, spec, pretend));
    if (!pretend) taken.addresses = Holdings::Of(spec).addresses;
  }
  if (api::MayHaveNodePorts(spec)) {
    absl::StatusOr<std::set<int>> numbers = AssignPorts(ctx, ports, service, before, dry_run);
    if (!numbers.ok()) {
      Release(key, taken);
      return numbers.status();
    }
    taken.ports = *std::move(numbers);
  }
  if (dry_run) return rest::Settle();
  const Holdings freed = before ? Holdings::Of(*before).Without(Holdings::Of(spec)) : Holdings();
  return [this, key, taken, freed](rest::WriteOutcome outcome) {
    if (outcome == rest::WriteOutcome::kCommitted) Release(key, freed);
    if (outcome == rest::WriteOutcome::kAborted) Release(key, taken);
  };
}

void ServiceAllocation::Release(const ObjectKey& service, const Holdings& holdings) const {
  const Context ctx = Context().WithTimeout(kReleaseTimeout);
  absl::Status status;
  for (const IpAddress& address : holdings.addresses) {
    status.Update(addresses.Release(ctx, address, service));
  }
  if (!holdings.ports.empty()) {
    status.Update(ports.Update(ctx, [&](PortClaims::Snapshot& snapshot) {
      for (const int port : holdings.ports) snapshot.ports.Release(port);
      return absl::OkStatus();
    }));
  }
  if (status.ok()) return;
  logger.Log(LogLevel::kWarning, "a service's address or ports stay claimed until the next repair",
             {{"service", service.ToString()}, {"error", ToStd(status.message())}});
}

}  // namespace keelson::resources
