// SPDX-License-Identifier: Apache-2.0
#include "absl/strings/str_join.h"
#include "api/storage/storage.h"
#include "keelson/rules/field.h"
#include "keelson/server/resource.h"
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
  return catalog.Add(Resource<CSIDriver>{
      .style = ResourceStyle::kBuiltin,
      .require_version = true,
      .return_deleted = true,
      .write = {.prepare = PrepareCsiDriver, .validate = rules::ValidateCsiDriver},
      .table = {NameColumn(),
                {{"AttachRequired", "boolean"},
                 [](const CSIDriver& d) { return d.spec().attach_required(); }},
                {{"PodInfoOnMount", "boolean"},
                 [](const CSIDriver& d) { return d.spec().pod_info_on_mount(); }},
                {{"StorageCapacity", "boolean"},
                 [](const CSIDriver& d) { return d.spec().storage_capacity(); }},
                {{"TokenRequests"}, TokenAudiencesCell},
                {{"RequiresRepublish", "boolean"},
                 [](const CSIDriver& d) { return d.spec().requires_republish(); }},
                {{"Modes"},
                 [](const CSIDriver& d) {
                   return absl::StrJoin(d.spec().volume_lifecycle_modes(), ",");
                 }},
                AgeColumn()},
  });
}

absl::Status AddCsiNodes(Catalog& catalog) {
  return catalog.Add(Resource<CSINode>{
      .style = ResourceStyle::kBuiltin,
      .require_version = true,
      .return_deleted = true,
      .write = {.validate = rules::ValidateCsiNode},
      .table = {NameColumn(),
                {{"Drivers", "integer"},
                 [](const CSINode& node) { return node.spec().drivers_size(); }},
                AgeColumn()},
  });
}

absl::Status AddCsiCapacities(Catalog& catalog) {
  return catalog.Add(Resource<CSIStorageCapacity>{
      .style = ResourceStyle::kBuiltin,
      .former_version = "v1beta1",
      .require_version = true,
      .write = {.validate = rules::ValidateCsiCapacity, .warn = WarnOfCsiCapacity},
  });
}

}  // namespace keelson::resources
