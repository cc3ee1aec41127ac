// SPDX-License-Identifier: Apache-2.0
#include "absl/strings/str_join.h"
#include "api/storage/storage.h"
#include "resources/definition.h"
#include "resources/node_labels.h"
#include "resources/storage/storage.h"

namespace keelson::resources {
namespace {

using storage::v1::CSIDriver;
using storage::v1::CSINode;
using storage::v1::CSIStorageCapacity;

void PrepareCsiDriver(CSIDriver& driver, const CSIDriver* old) {
  // Behind a gate that is off. A driver that has it keeps it.
  if (old == nullptr || !old->spec().has_node_allocatable_update_period_seconds()) {
    driver.mutable_spec()->clear_node_allocatable_update_period_seconds();
  }
  // Unlike other kinds' generations, this one starts at zero.
  if (old != nullptr && !Equal(driver.spec(), old->spec())) {
    driver.mutable_metadata()->set_generation(old->metadata().generation() + 1);
  }
}

Value TokenAudiencesCell(const CSIDriver& driver) {
  if (driver.spec().token_requests().empty()) return "<unset>";
  return absl::StrJoin(driver.spec().token_requests(), ",",
                       [](std::string* out, const auto& token) { *out += token.audience(); });
}

void WarnOfCsiCapacity(const CSIStorageCapacity& capacity, const CSIStorageCapacity*,
                       const rest::Call& call) {
  const auto& expressions = capacity.node_topology().match_expressions();
  for (int i = 0; i < expressions.size(); ++i) {
    WarnOfNodeExpression(expressions[i].key(), FieldPath("nodeTopology.matchExpressions") / i,
                         call);
  }
  for (const auto& [key, value] : capacity.node_topology().match_labels()) {
    WarnOfNodeLabel(key, FieldPath("nodeTopology.matchLabels") / key, call);
  }
}

}  // namespace

absl::Status AddCsiDrivers(Catalog& catalog) {
  return catalog.Add(
      Builtin<CSIDriver>()
          .RequireVersionOnUpdate()
          .ReturnDeleted()
          .Prepare(PrepareCsiDriver)
          .Validate(rules::ValidateCsiDriver)
          .Name()
          .Column(Boolean("AttachRequired"),
                  [](const CSIDriver& d) -> Value { return d.spec().attach_required(); })
          .Column(Boolean("PodInfoOnMount"),
                  [](const CSIDriver& d) -> Value { return d.spec().pod_info_on_mount(); })
          .Column(Boolean("StorageCapacity"),
                  [](const CSIDriver& d) -> Value { return d.spec().storage_capacity(); })
          .Column(Text("TokenRequests"), TokenAudiencesCell)
          .Column(Boolean("RequiresRepublish"),
                  [](const CSIDriver& d) -> Value { return d.spec().requires_republish(); })
          .Column(Text("Modes"),
                  [](const CSIDriver& d) -> Value {
                    return absl::StrJoin(d.spec().volume_lifecycle_modes(), ",");
                  })
          .Age());
}

absl::Status AddCsiNodes(Catalog& catalog) {
  return catalog.Add(
      Builtin<CSINode>()
          .RequireVersionOnUpdate()
          .ReturnDeleted()
          .Validate(rules::ValidateCsiNode)
          .Name()
          .Column(Integer("Drivers"),
                  [](const CSINode& node) -> Value { return node.spec().drivers_size(); })
          .Age());
}

absl::Status AddCsiCapacities(Catalog& catalog) {
  return catalog.Add(
      Builtin<CSIStorageCapacity>().FormerVersion("v1beta1").RequireVersionOnUpdate().Validate(
          rules::ValidateCsiCapacity, WarnOfCsiCapacity));
}

}  // namespace keelson::resources
