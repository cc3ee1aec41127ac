// SPDX-License-Identifier: Apache-2.0
#include "resources/service/upkeep.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "absl/strings/str_join.h"
#include "base/strings.h"
#include "keelson/api/networking/v1/types.pb.h"
#include "keelson/api/scheme.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/int_or_string.h"
#include "keelson/meta/time.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

constexpr absl::Duration kUpkeepPeriod = absl::Seconds(10);
constexpr absl::Duration kRepairPeriod = absl::Minutes(1);
// Well over the time that a request can spend between claiming and storing its Service.
constexpr absl::Duration kLeakGrace = absl::Minutes(3);
constexpr char kDefaultsName[] = "kubernetes";
// Stored, and what tells a server's default ServiceCIDR from kube-apiserver's.
constexpr char kOwnCidrMessage[] = "The server allocates cluster IPs from this range";

// The claims that no Service has held in any repair since some time.
template <typename Key>
class Suspects {
 public:
  // Forgets those that were not reported since the last call.
  void BeginRepair() { before_ = std::exchange(now_, {}); }

  // Returns whether its grace is over.
  bool Report(const Key& key, absl::Time time) {
    const auto known = before_.find(key);
    const absl::Time since = known != before_.end() ? known->second : time;
    now_[key] = since;
    return time - since >= kLeakGrace;
  }

 private:
  std::map<Key, absl::Time> before_;
  std::map<Key, absl::Time> now_;
};

Object KubernetesService(const IpAddress& address) {
  core::v1::Service service;
  service.mutable_metadata()->set_name(kDefaultsName);
  StringMap& labels = *service.mutable_metadata()->mutable_labels();
  labels["component"] = "apiserver";
  labels["provider"] = "kubernetes";
  service.mutable_spec()->set_cluster_ip(address.ToString());
  core::v1::ServicePort& port = *service.mutable_spec()->add_ports();
  port.set_name("https");
  port.set_port(443);
  *port.mutable_target_port() = MakeIntOrString(6443);
  Object object(std::move(service));
  BuiltinScheme().Default(object);
  return object;
}

// Thread-safe.
class ServiceUpkeep {
 public:
  ServiceUpkeep(const Catalog& catalog, std::shared_ptr<const ServiceAllocation> allocation)
      : allocation_(std::move(allocation)),
        services_(catalog.Find<core::v1::Service>()),
        cidrs_(catalog.Find<networking::v1::ServiceCIDR>()),
        clock_(catalog.assembly().api.clock) {}

  absl::Status Start(const Context& ctx) {
    KEELSON_RETURN_IF_ERROR(DropStaleCidr(ctx));
    return RunOnce(ctx);
  }

  absl::Status RunOnce(const Context& ctx) {
    const std::lock_guard lock(mutex_);
    next_run_ = clock_->Now() + kUpkeepPeriod;
    if (clock_->Now() >= next_repair_) KEELSON_RETURN_IF_ERROR(Repair(ctx));
    KEELSON_RETURN_IF_ERROR(EnsureDefaultCidr(ctx));
    return EnsureKubernetesService(ctx);
  }

  absl::Status RunForever(const Context& ctx) {
    while (clock_->SleepUntil(ctx, NextRun()).ok()) KEELSON_RETURN_IF_ERROR(RunOnce(ctx));
    return absl::OkStatus();
  }

 private:
  absl::Time NextRun() {
    const std::lock_guard lock(mutex_);
    return next_run_;
  }

  // One that a server made for another range. It is done only at the start, so that two servers
  // which disagree do not take turns. kube-apiserver's is not ours to change.
  absl::Status DropStaleCidr(const Context& ctx) const {
    const rest::Call call = SystemCall(ctx, "", kDefaultsName);
    const absl::StatusOr<SharedObject> found = cidrs_->Get(call, {});
    if (!found.ok()) return IsNotFound(found.status()) ? absl::OkStatus() : found.status();
    KEELSON_ASSIGN_OR_RETURN(const auto object, found->object());
    const auto& cidr = object->As<networking::v1::ServiceCIDR>();
    const std::string range = allocation_->addresses.range().network().ToString();
    if (Contains(cidr.spec().cidrs(), range)) return absl::OkStatus();
    const std::string stored = absl::StrJoin(cidr.spec().cidrs(), ",");
    if (std::ranges::count(cidr.status().conditions(), kOwnCidrMessage,
                           &meta::v1::Condition::message) == 0) {
      return absl::FailedPreconditionError(Cat("the cluster's Service range is ", stored, ", not ",
                                               range, "; give this server the same"));
    }
    allocation_->logger.Log(LogLevel::kInfo,
                            "the Service range has changed; Services keep their addresses",
                            {{"from", stored}, {"to", range}});
    rest::DeleteOptions options;
    options.request.mutable_preconditions()->set_uid(cidr.metadata().uid());
    return cidrs_->Delete(call, options).status();
  }

  // The claims are read first, so one that is released meanwhile does not look missing.
  absl::Status Repair(const Context& ctx) {
    KEELSON_ASSIGN_OR_RETURN(const auto claims, allocation_->addresses.List(ctx));
    KEELSON_ASSIGN_OR_RETURN(const PortClaims::Snapshot snapshot, allocation_->ports.Read(ctx));
    std::map<IpAddress, ObjectKey> owners;
    std::set<int> ports;
    KEELSON_RETURN_IF_ERROR(ForEachStored(ctx, *services_, [&](const Object& object) {
      Holdings held = Holdings::Of(object.As<core::v1::Service>().spec());
      for (const IpAddress& address : held.addresses) {
        owners.emplace(address,
                       ObjectKey{object.metadata().namespace_(), object.metadata().name()});
      }
      ports.merge(held.ports);
    }));
    KEELSON_RETURN_IF_ERROR(RepairAddresses(ctx, claims, owners));
    KEELSON_RETURN_IF_ERROR(RepairPorts(ctx, snapshot, ports));
    next_repair_ = clock_->Now() + kRepairPeriod;
    return absl::OkStatus();
  }

  absl::Status RepairAddresses(const Context& ctx,
                               const std::map<IpAddress, AddressClaims::Claim>& claims,
                               const std::map<IpAddress, ObjectKey>& owners) {
    const AddressClaims& addresses = allocation_->addresses;
    suspect_addresses_.BeginRepair();
    for (const auto& [address, claim] : claims) {
      if (claim.service.name.empty() || owners.contains(address)) continue;
      if (!suspect_addresses_.Report(claim.uid, clock_->Now())) continue;
      KEELSON_RETURN_IF_ERROR(addresses.Remove(ctx, address, claim));
    }
    for (const auto& [address, owner] : owners) {
      if (claims.contains(address)) continue;
      const absl::Status status = addresses.Take(ctx, address, owner);
      if (!IsAlreadyExists(status)) KEELSON_RETURN_IF_ERROR(status);
    }
    return absl::OkStatus();
  }

  absl::Status RepairPorts(const Context& ctx, const PortClaims::Snapshot& seen,
                           const std::set<int>& held) {
    std::vector<int> leaked;
    suspect_ports_.BeginRepair();
    for (const int port : seen.ports.allocated()) {
      if (!held.contains(port) && suspect_ports_.Report(port, clock_->Now()))
        leaked.push_back(port);
    }
    return allocation_->ports.Update(ctx, [&](PortClaims::Snapshot& current) {
      for (const int port : held) {
        if (!seen.ports.IsAllocated(port)) current.ports.Allocate(port).IgnoreError();
      }
      // A bit names no owner: after any other write it might stand for a new claim.
      if (current.revision == seen.revision) {
        for (const int port : leaked) current.ports.Release(port);
      }
      return absl::OkStatus();
    });
  }

  absl::Status EnsureDefaultCidr(const Context& ctx) const {
    networking::v1::ServiceCIDR cidr;
    cidr.mutable_metadata()->set_name(kDefaultsName);
    cidr.mutable_spec()->add_cidrs(allocation_->addresses.range().network().ToString());
    meta::v1::Condition& ready = *cidr.mutable_status()->add_conditions();
    ready.set_type("Ready");
    ready.set_status("True");
    ready.set_message(kOwnCidrMessage);
    *ready.mutable_last_transition_time() = MakeTime(clock_->Now());
    return CreateIfAbsent(ctx, *cidrs_, std::move(cidr));
  }

  absl::Status EnsureKubernetesService(const Context& ctx) {
    const ObjectKey key{"default", kDefaultsName};
    const rest::Call call = SystemCall(ctx, key.namespace_, key.name);
    if (absl::Status found = services_->Get(call, {}).status(); !IsNotFound(found)) return found;

    const AddressClaims& addresses = allocation_->addresses;
    const IpAddress address = addresses.range().first();
    if (const auto claim = addresses.Find(ctx, address); claim.ok()) {
      if (claim->service != key) {
        allocation_->logger.Log(LogLevel::kWarning, "the address of default/kubernetes is taken",
                                {{"address", address.ToString()}});
        return absl::OkStatus();
      }
      // An interrupted attempt left it, and readiness cannot wait out the grace. If it is really
      // that of another server's attempt under way, the repair below restores it.
      next_repair_ = absl::InfinitePast();
      KEELSON_RETURN_IF_ERROR(addresses.Remove(ctx, address, *claim));
    }
    const absl::Status status = services_->Create(call, KubernetesService(address), {}).status();
    if (status.ok()) return absl::OkStatus();
    next_repair_ = absl::InfinitePast();
    return IsAlreadyExists(status) ? Repair(ctx) : status;
  }

  const std::shared_ptr<const ServiceAllocation> allocation_;
  const std::shared_ptr<Store> services_;
  const std::shared_ptr<Store> cidrs_;
  const std::shared_ptr<Clock> clock_;
  std::mutex mutex_;  // Held for a whole run.
  absl::Time next_run_ = absl::InfinitePast();
  absl::Time next_repair_ = absl::InfinitePast();
  Suspects<std::string> suspect_addresses_;  // By uid.
  Suspects<int> suspect_ports_;
};

}  // namespace

void AddServiceUpkeep(Catalog& catalog, std::shared_ptr<const ServiceAllocation> allocation) {
  const auto upkeep = std::make_shared<ServiceUpkeep>(catalog, std::move(allocation));
  catalog.assembly().startup.push_back(
      {"services", [upkeep](const Context& ctx, const auto&) { return upkeep->Start(ctx); },
       /*can_wait_for_room=*/true});
  catalog.assembly().background.push_back(
      {"services", [upkeep](const Context& ctx, const auto&) { return upkeep->RunForever(ctx); }});
}

}  // namespace keelson::resources
