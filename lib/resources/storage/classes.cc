// SPDX-License-Identifier: Apache-2.0
#include "api/core/claim.h"
#include "api/storage/storage.h"
#include "resources/definition.h"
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
  return catalog.Add(
      Builtin<StorageClass>()
          .ReturnDeleted()
          .Validate(rules::ValidateStorageClass, WarnOfStorageClass)
          .Column({.name = "Name", .format = "name"}, ClassNameCell)
          .Column(Text("Provisioner"),
                  [](const StorageClass& c) -> Value { return c.provisioner(); })
          .Column(Text("ReclaimPolicy"),
                  [](const StorageClass& c) -> Value { return c.reclaim_policy(); })
          .Column(Text("VolumeBindingMode"),
                  [](const StorageClass& c) -> Value { return c.volume_binding_mode(); })
          .Column(Text("AllowVolumeExpansion"),
                  [](const StorageClass& c) -> Value { return c.allow_volume_expansion(); })
          .Age());
}

absl::Status AddVolumeAttributesClasses(Catalog& catalog) {
  return catalog.Add(
      Builtin<VolumeAttributesClass>()
          .FormerVersion("v1beta1")
          .ReturnDeleted()
          .Validate(rules::ValidateAttributesClass)
          .Name()
          .Column(Text("DriverName"),
                  [](const VolumeAttributesClass& c) -> Value { return c.driver_name(); })
          .Age());
}

}  // namespace keelson::resources
