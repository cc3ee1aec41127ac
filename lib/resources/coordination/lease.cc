// SPDX-License-Identifier: Apache-2.0
#include "resources/coordination/lease.h"

#include "keelson/api/coordination/v1/types.pb.h"
#include "resources/definition.h"

namespace keelson::resources {
namespace {

using coordination::v1::Lease;

// Coordinated leader election is behind a gate that is off.
void DropCoordinatedElection(Lease& lease, const Lease*) {
  lease.mutable_spec()->clear_strategy();
  lease.mutable_spec()->clear_preferred_holder();
}

}  // namespace

absl::Status AddLeases(Catalog& catalog) {
  Builtin<Lease> leases;
  leases.CreateOnUpdate()
      .RequireVersionOnUpdate()
      .Prepare(DropCoordinatedElection)
      .Name()
      .Column(Text("Holder"),
              [](const Lease& lease) -> Value { return lease.spec().holder_identity(); })
      .Age();
  leases.definition().strategy.qualified_finalizers = false;
  return catalog.Add(leases);
}

}  // namespace keelson::resources
