// SPDX-License-Identifier: Apache-2.0
#include <map>
#include <optional>
#include <set>
#include <string_view>

#include "absl/strings/ascii.h"
#include "base/strings.h"
#include "keelson/api/core/claim.h"
#include "keelson/api/core/v1/claim.pb.h"
#include "keelson/api/storage/v1/types.pb.h"
#include "keelson/runtime/given_empty.h"
#include "keelson/server/resource.h"
#include "resources/node_labels.h"
#include "resources/storage/storage.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using Topology = std::map<std::string_view, std::set<std::string_view>>;
using storage::v1::StorageClass;
using storage::v1::VolumeAttributesClass;

// The values that a term allows for each label.

void ValidateProvisioner(const std::string& name, const Field& field) {
  if (field.Present(name)) field.Name(absl::AsciiStrToLower(name), CheckQualifiedName);
}

void ValidateClassParameters(const StringMap& parameters, const Field& field) {
  constexpr std::size_t kMaxParameters = 512;
  if (parameters.size() > kMaxParameters) {
    field.errors().Add({FieldError::Type::kTooLong, field.path().ToString(),
                        Cat("Too long: may have at most ", kMaxParameters, " entries")});
    return;
  }
  if (parameters.contains("")) field.Invalid("", "field can not be empty.");
  ValidateDriverDataSize(parameters, field);
}

Topology ValidateTopologyTerm(const core::v1::TopologySelectorTerm& term, const Field& field) {
  Topology topology;
  field.Each(term.match_label_expressions(), [&](const auto& expression, const Field& item) {
    if (expression.values().empty()) (item / "values").Required();
    std::set<std::string_view> values;
    (item / "values").Each(expression.values(), [&](const std::string& value, const Field& at) {
      if (!values.insert(value).second) at.Duplicate(value);
    });
    (item / "key").Name(expression.key(), CheckQualifiedName);
    if (!topology.insert_or_assign(expression.key(), std::move(values)).second) {
      (item / "key").Duplicate(expression.key());
    }
  });
  return topology;
}

void ForbidClassChange(bool changed, const char* name, const Field& root) {
  if (changed) (root / name).Forbidden(Cat("updates to ", name, " are forbidden."));
}

// To Kubernetes, `parameters: {}` differs from the none that it has stored.
template <typename Class>
bool ParametersChanged(const Class& object, const Class& old) {
  return !Same(object.parameters(), old.parameters()) ||
         runtime::WasGivenEmpty(object, Class::kParametersFieldNumber);
}

void ValidateStorageClass(const storage::v1::StorageClass& object,
                          const storage::v1::StorageClass* old, const Field& root) {
  ValidateProvisioner(object.provisioner(), root / "provisioner");
  ValidateClassParameters(object.parameters(), root / "parameters");
  if (!object.reclaim_policy().empty()) {
    (root / "reclaimPolicy").OneOf(object.reclaim_policy(), {"Delete", "Retain"});
  }
  (root / "volumeBindingMode")
      .OneOf(object.volume_binding_mode(), {"Immediate", "WaitForFirstConsumer"});
  // Kubernetes counts an empty term as a repeat.
  std::set<Topology> seen = {Topology()};
  (root / "allowedTopologies")
      .Each(object.allowed_topologies(), [&](const auto& term, const Field& item) {
        const Field expressions = item / "matchLabelExpressions";
        if (!seen.insert(ValidateTopologyTerm(term, expressions)).second) expressions.Duplicate("");
      });
  if (old == nullptr) return;
  ForbidClassChange(object.provisioner() != old->provisioner(), "provisioner", root);
  ForbidClassChange(ParametersChanged(object, *old), "parameters", root);
  ForbidClassChange(object.reclaim_policy() != old->reclaim_policy(), "reclaimPolicy", root);
}

void ValidateAttributesClass(const storage::v1::VolumeAttributesClass& object,
                             const storage::v1::VolumeAttributesClass* old, const Field& root) {
  ValidateProvisioner(object.driver_name(), root / "driverName");
  if (object.parameters().empty())
    (root / "parameters").Required("must contain at least one key/value pair");
  ValidateClassParameters(object.parameters(), root / "parameters");
  if (old == nullptr) return;
  ForbidClassChange(object.driver_name() != old->driver_name(), "driverName", root);
  ForbidClassChange(ParametersChanged(object, *old), "parameters", root);
}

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
             api::IsDefaultStorageClass(object.metadata()) ? " (default)" : "");
}

}  // namespace

void ValidateDriverDataSize(const StringMap& data, const Field& field) {
  constexpr std::size_t kMaxBytes = std::size_t{256} << 10;
  std::size_t bytes = 0;
  for (const auto& [key, value] : data) bytes += key.size() + value.size();
  if (bytes > kMaxBytes) field.errors().TooLong(field.path(), kMaxBytes);
}

ResourceDefinition DefineStorageClasses() {
  return Resource<StorageClass>{
      .style = ResourceStyle::kBuiltin,
      .return_deleted = true,
      .write = {.validate = ValidateStorageClass, .warn = WarnOfStorageClass},
      .table = {{{.name = "Name", .format = "name"}, ClassNameCell},
                {{"Provisioner"}, [](const StorageClass& c) { return c.provisioner(); }},
                {{"ReclaimPolicy"}, [](const StorageClass& c) { return c.reclaim_policy(); }},
                {{"VolumeBindingMode"},
                 [](const StorageClass& c) { return c.volume_binding_mode(); }},
                {{"AllowVolumeExpansion"},
                 [](const StorageClass& c) { return c.allow_volume_expansion(); }},
                AgeColumn()},
  };
}

ResourceDefinition DefineVolumeAttributesClasses() {
  return Resource<VolumeAttributesClass>{
      .style = ResourceStyle::kBuiltin,
      .former_version = "v1beta1",
      .return_deleted = true,
      .write = {.validate = ValidateAttributesClass},
      .table = {NameColumn(),
                {{"DriverName"}, [](const VolumeAttributesClass& c) { return c.driver_name(); }},
                AgeColumn()},
  };
}

}  // namespace keelson::resources
