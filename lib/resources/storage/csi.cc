// SPDX-License-Identifier: Apache-2.0
#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_join.h"
#include "keelson/api/storage/v1/types.pb.h"
#include "keelson/rules/names.h"
#include "keelson/rules/selector.h"
#include "keelson/rules/token_lifetime.h"
#include "keelson/server/resource.h"
#include "resources/node_labels.h"
#include "resources/storage/storage.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using storage::v1::CSIDriver;
using storage::v1::CSINode;
using storage::v1::CSINodeDriver;
using storage::v1::CSIStorageCapacity;

void ValidateNodeDriver(const CSINodeDriver& driver, const Field& field) {
  rules::ValidateCsiDriverName(driver.name(), field / "name");
  (field / "nodeID").Present(driver.node_id());
  if (driver.node_id().size() > 256) {
    (field / "nodeID").Invalid(driver.node_id(), "must be 256 characters or less");
  }
  absl::flat_hash_set<std::string> keys;
  for (const std::string& key : driver.topology_keys()) {
    field.Present(key);
    field.Unique(key, keys);
    field.Name(key, CheckQualifiedName);
  }
}

void ValidateCsiDriver(const storage::v1::CSIDriver& driver, const storage::v1::CSIDriver* old,
                       const Field& root) {
  const storage::v1::CSIDriverSpec& spec = driver.spec();
  const Field field = root / "spec";
  (field / "fsGroupPolicy")
      .OneOf(spec.fs_group_policy(), {"File", "None", "ReadWriteOnceWithFSType"});
  const Field modes = field / "volumeLifecycleModes";
  for (const std::string& mode : spec.volume_lifecycle_modes()) {
    modes.OneOf(mode, {"Persistent", "Ephemeral"});
  }
  absl::flat_hash_set<std::string> audiences;
  (field / "tokenRequests").Each(spec.token_requests(), [&](const auto& token, const Field& item) {
    if ((item / "audience").Unique(token.audience(), audiences) && token.has_expiration_seconds()) {
      rules::ValidateTokenLifetime(token.expiration_seconds(), item / "expirationSeconds");
    }
  });
  if (spec.has_node_allocatable_update_period_seconds()) {
    (field / "nodeAllocatableUpdatePeriodSeconds")
        .AtLeast(spec.node_allocatable_update_period_seconds(), 10);
  }
  if (old == nullptr) return;
  // The misspelling is Kubernetes' own.
  (field / "attachedRequired").Immutable(spec.attach_required(), old->spec().attach_required());
  modes.Immutable(spec.volume_lifecycle_modes(), old->spec().volume_lifecycle_modes());
}

void ValidateCsiNode(const storage::v1::CSINode& node, const storage::v1::CSINode* old,
                     const Field& root) {
  absl::flat_hash_map<std::string, const CSINodeDriver*> drivers;
  (root / "spec" / "drivers")
      .Each(node.spec().drivers(), [&](const CSINodeDriver& driver, const Field& item) {
        ValidateNodeDriver(driver, item);
        if (!drivers.emplace(driver.name(), &driver).second) {
          (item / "name").Duplicate(driver.name());
        }
      });
  if (old == nullptr) return;
  for (const CSINodeDriver& before : old->spec().drivers()) {
    if (const auto kept = drivers.find(before.name()); kept != drivers.end()) {
      (root / "spec" / "drivers").Immutable(*kept->second, before);
    }
  }
}

void ValidateCsiCapacity(const storage::v1::CSIStorageCapacity& capacity,
                         const storage::v1::CSIStorageCapacity* old, const Field& root) {
  rules::ValidateSelector(capacity.node_topology(),
                          old != nullptr && !rules::IsValidSelector(old->node_topology()),
                          root / "nodeTopology");
  const Field name = root / "storageClassName";
  name.Name(capacity.storage_class_name(), CheckDnsSubdomain);
  if (old != nullptr) name.Immutable(capacity.storage_class_name(), old->storage_class_name());
  (root / "capacity").NonNegative(capacity.capacity());
}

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

ResourceDefinition DefineCsiDrivers() {
  return Resource<CSIDriver>{
      .style = ResourceStyle::kBuiltin,
      .require_version = true,
      .return_deleted = true,
      .write = {.prepare = PrepareCsiDriver, .validate = ValidateCsiDriver},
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
  };
}

ResourceDefinition DefineCsiNodes() {
  return Resource<CSINode>{
      .style = ResourceStyle::kBuiltin,
      .require_version = true,
      .return_deleted = true,
      .write = {.validate = ValidateCsiNode},
      .table = {NameColumn(),
                {{"Drivers", "integer"},
                 [](const CSINode& node) { return node.spec().drivers_size(); }},
                AgeColumn()},
  };
}

ResourceDefinition DefineCsiCapacities() {
  return Resource<CSIStorageCapacity>{
      .style = ResourceStyle::kBuiltin,
      .former_version = "v1beta1",
      .require_version = true,
      .write = {.validate = ValidateCsiCapacity, .warn = WarnOfCsiCapacity},
  };
}

}  // namespace keelson::resources
