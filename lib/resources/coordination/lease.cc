// SPDX-License-Identifier: Apache-2.0
#include "keelson/api/coordination/v1/types.pb.h"
#include "keelson/server/resource.h"
#include "resources/definitions.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using coordination::v1::Lease;

// Coordinated leader election is behind a gate that is off. A lease that uses it keeps it.
void DropCoordinatedElection(Lease& lease, const Lease* old) {
  if (old == nullptr || !old->spec().has_strategy()) lease.mutable_spec()->clear_strategy();
  if (old == nullptr || !old->spec().has_preferred_holder()) {
    lease.mutable_spec()->clear_preferred_holder();
  }
}

void ValidateCoordinatedElection(const Lease& lease, const Field& root) {
  const std::string& strategy = lease.spec().strategy();
  if (strategy.empty() && !lease.spec().preferred_holder().empty()) {
    (root / "spec" / "preferredHolder").Forbidden("may only be specified if `strategy` is defined");
  }
  if (!lease.spec().has_strategy()) return;
  // Kubernetes has the name twice in this path.
  const Field field = root / "spec" / "strategy" / "strategy";
  if (strategy.find('/') == std::string::npos) {
    field.OneOf(strategy, {"OldestEmulationVersion"});
  } else {
    field.Name(strategy, CheckQualifiedName);
  }
}

void ValidateLease(const Lease& lease, const Lease* /*old*/, const Field& root) {
  if (const auto& spec = lease.spec();
      spec.has_lease_duration_seconds() && spec.lease_duration_seconds() <= 0) {
    (root / "spec" / "leaseDurationSeconds")
        .Invalid(spec.lease_duration_seconds(), "must be greater than 0");
  }
  ValidateCoordinatedElection(lease, root);
}

}  // namespace

ResourceDefinition DefineLeases() {
  ResourceDefinition leases = Resource<Lease>{
      .style = ResourceStyle::kBuiltin,
      .create_on_update = true,
      .require_version = true,
      .write = {.prepare = DropCoordinatedElection, .validate = ValidateLease},
      .table = {NameColumn(),
                {{"Holder"}, [](const Lease& lease) { return lease.spec().holder_identity(); }},
                AgeColumn()},
  };
  leases.strategy.qualified_finalizers = false;
  return leases;
}

}  // namespace keelson::resources
