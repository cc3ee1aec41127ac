// SPDX-License-Identifier: Apache-2.0
#include "absl/container/flat_hash_map.h"
#include "api/storage/storage.h"
#include "keelson/rules/names.h"
#include "keelson/rules/selector.h"
#include "keelson/rules/token_lifetime.h"

namespace keelson::rules {
namespace {

using storage::v1::CSINodeDriver;

void ValidateNodeDriver(const CSINodeDriver& driver, const Field& field) {
  ValidateCsiDriverName(driver.name(), field / "name");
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

}  // namespace

void DefaultCsiDriver(storage::v1::CSIDriver& driver) {
  if (driver.spec().volume_lifecycle_modes().empty()) {
    driver.mutable_spec()->add_volume_lifecycle_modes("Persistent");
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
      ValidateTokenLifetime(token.expiration_seconds(), item / "expirationSeconds");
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
  ValidateSelector(capacity.node_topology(),
                   old != nullptr && !IsValidSelector(old->node_topology()), root / "nodeTopology");
  const Field name = root / "storageClassName";
  name.Name(capacity.storage_class_name(), CheckDnsSubdomain);
  if (old != nullptr) name.Immutable(capacity.storage_class_name(), old->storage_class_name());
  (root / "capacity").NonNegative(capacity.capacity());
}

}  // namespace keelson::rules
