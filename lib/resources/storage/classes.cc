// SPDX-License-Identifier: Apache-2.0
#include "api/core/claim.h"
#include "api/storage/storage.h"
#include "base/strings.h"
#include "keelson/rules/field.h"
#include "keelson/server/resource.h"
#include "resources/node_labels.h"
#include "resources/storage/storage.h"

namespace keelson::resources {
namespace {

using storage::v1::StorageClass;
using storage::v1::VolumeAttributesClass;

void WarnOfStorageClass(const StorageClass& object, const StorageClass*, const rest::Call& call) {
  for (int i = 0; i < object.allowed_topologies_size(); ++i) {
    const FieldPath path = FieldPath("allowedTopologies") / i / "matchLabelExpressions";
    const auto& expressions = object.allowed_topologies(i).match_label_expressions();
    for (int j = 0; j < expressions.size(); ++j)
      WarnOfNodeLabel(expressions[j].key(), path / j / "key", call);
  }
}

Value ClassNameCell(const StorageClass& object) {
  return Cat(object.metadata().name(),
             rules::IsDefaultStorageClass(object.metadata()) ? " (default)" : "");
}

}  // namespace

absl::Status AddStorageClasses(Catalog& catalog) {
  return catalog.Add(Resource<StorageClass>{
      .style = ResourceStyle::kBuiltin,
      .return_deleted = true,
      .write = {.validate = rules::ValidateStorageClass, .warn = WarnOfStorageClass},
      .table = {{{.name = "Name", .format = "name"}, ClassNameCell},
                {{"Provisioner"}, [](const StorageClass& c) { return c.provisioner(); }},
                {{"ReclaimPolicy"}, [](const StorageClass& c) { return c.reclaim_policy(); }},
                {{"VolumeBindingMode"},
                 [](const StorageClass& c) { return c.volume_binding_mode(); }},
                {{"AllowVolumeExpansion"},
                 [](const StorageClass& c) { return c.allow_volume_expansion(); }},
                AgeColumn()},
  });
}

absl::Status AddVolumeAttributesClasses(Catalog& catalog) {
  return catalog.Add(Resource<VolumeAttributesClass>{
      .style = ResourceStyle::kBuiltin,
      .former_version = "v1beta1",
      .return_deleted = true,
      .write = {.validate = rules::ValidateAttributesClass},
      .table = {NameColumn(),
                {{"DriverName"}, [](const VolumeAttributesClass& c) { return c.driver_name(); }},
                AgeColumn()},
  });
}

}  // namespace keelson::resources
