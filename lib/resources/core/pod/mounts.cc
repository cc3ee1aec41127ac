// SPDX-License-Identifier: Apache-2.0
//
// Where a container puts its pod's volumes.
#include "base/strings.h"
#include "keelson/rules/name_set.h"
#include "resources/core/pod/topics.h"
#include "resources/core/pod/volume_sources.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

// The volumes that one kind of use names, and the paths it puts them at.
struct VolumeUses {
  std::string_view list;
  rules::NameSet names;
  rules::NameSet paths;
};

// Kubernetes names the list in these errors, and not the item.
void ValidateMountOptions(const core::v1::VolumeMount& mount, bool privileged, const Field& list) {
  if (!mount.sub_path().empty()) ValidateDescendingPath(mount.sub_path(), list / "subPath");
  if (!mount.sub_path_expr().empty()) {
    ValidateDescendingPath(mount.sub_path_expr(), list / "subPathExpr");
  }
  if (mount.has_mount_propagation()) {
    const Field field = list / "mountPropagation";
    field.OneOf(mount.mount_propagation(), {"Bidirectional", "HostToContainer", "None"});
    if (mount.mount_propagation() == "Bidirectional" && !privileged) {
      field.Forbidden("Bidirectional mount propagation is available only to privileged containers");
    }
  }
  if (!mount.has_recursive_read_only() || mount.recursive_read_only() == "Disabled") return;
  const Field field = list / "recursiveReadOnly";
  if (!field.OneOf(mount.recursive_read_only(), {"Disabled", "Enabled", "IfPossible"})) return;
  if (!mount.read_only()) field.Forbidden("may only be specified when readOnly is true");
  if (mount.has_mount_propagation() && mount.mount_propagation() != "None") {
    field.Forbidden("may only be specified when mountPropagation is None or not specified");
  }
}

// What mounts and devices have in common. `others` are the uses of the other kind.
void ValidateVolumeUse(const std::string& name, const std::string& path, const PodVolumes& volumes,
                       VolumeUses& uses, const VolumeUses& others, const Field& name_field,
                       const Field& path_field) {
  name_field.Present(name);
  if (!volumes.all.Contains(name)) name_field.NotFound(name);
  if (others.names.Contains(name)) {
    name_field.Invalid(name, Cat("must not already exist in ", others.list));
  }
  path_field.Present(path);
  if (!uses.paths.Insert(path)) path_field.Invalid(path, "must be unique");
  if (others.paths.Contains(path)) {
    path_field.Invalid(path, Cat("must not already exist as a path in ", others.list));
  }
  uses.names.Insert(name);
}

}  // namespace

void ValidateMounts(const core::v1::Container& container, const PodVolumes& volumes,
                    const Field& field) {
  VolumeUses all_devices{.list = "volumeDevices"};
  for (const core::v1::VolumeDevice& device : container.volume_devices()) {
    all_devices.names.Insert(device.name());
    all_devices.paths.Insert(device.device_path());
  }
  VolumeUses mounts{.list = "volumeMounts"};
  const Field list = field / "volumeMounts";
  list.Each(container.volume_mounts(), [&](const core::v1::VolumeMount& mount, const Field& at) {
    ValidateVolumeUse(mount.name(), mount.mount_path(), volumes, mounts, all_devices, at / "name",
                      at / "mountPath");
    if (!mount.sub_path().empty() && !mount.sub_path_expr().empty()) {
      (at / "subPathExpr")
          .Invalid(mount.sub_path_expr(), "subPathExpr and subPath are mutually exclusive");
    }
    ValidateMountOptions(mount, container.security_context().privileged(), list);
  });
  VolumeUses devices{.list = all_devices.list};
  (field / "volumeDevices")
      .Each(container.volume_devices(), [&](const auto& device, const Field& at) {
        const std::string& name = device.name();
        if (devices.names.Contains(name)) (at / "name").Invalid(name, "must be unique");
        if (volumes.all.Contains(name) && !volumes.claims.Contains(name)) {
          (at / "name")
              .Invalid(name,
                       "can only use volume source type of PersistentVolumeClaim or Ephemeral for "
                       "block mode");
        }
        if (HasBacksteps(device.device_path())) {
          (at / "devicePath").Invalid(device.device_path(), "can not contain backsteps ('..')");
        }
        ValidateVolumeUse(name, device.device_path(), volumes, devices, mounts, at / "name",
                          at / "devicePath");
      });
}

}  // namespace keelson::resources
