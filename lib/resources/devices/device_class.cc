// SPDX-License-Identifier: Apache-2.0
#include "keelson/rules/names.h"
#include "keelson/server/resource.h"
#include "resources/devices/devices.h"
#include "resources/devices/rules.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace devices {
namespace {

void PrepareDeviceClass(dra::DeviceClass& object, const dra::DeviceClass* old) {
  DropDisabledFields(*object.mutable_spec(),
                     (old != nullptr ? *old : dra::DeviceClass::default_instance()).spec());
}

// What an update leaves alone is not checked again: a later version may have stored the selectors.
void ValidateDeviceClass(const dra::DeviceClass& object, const dra::DeviceClass* old,
                         const Field& root) {
  const dra::DeviceClassSpec& spec = object.spec();
  if (old != nullptr && Equal(spec, old->spec())) return;
  const Field field = root / "spec";
  if (old == nullptr || !Same(spec.selectors(), old->spec().selectors())) {
    cel::Budget budget;
    ValidateSelectors(spec.selectors(), budget, field / "selectors");
  }
  ValidateList(spec.config(), kMaxEntries, field / "config", [](const auto& one, const Field& at) {
    ValidateConfiguration(one.device_configuration(), at);
  });
  if (spec.has_extended_resource_name() &&
      !rules::IsExtendedResource(spec.extended_resource_name())) {
    (field / "extendedResourceName")
        .Invalid(spec.extended_resource_name(), "must be a valid extended resource name");
  }
}

}  // namespace
}  // namespace devices

ResourceDefinition DefineDeviceClasses() {
  return Resource<resource::v1::DeviceClass>{
      .style = ResourceStyle::kBuiltin,
      .former_version = "v1beta2",
      .return_deleted = true,
      .raises_generation = SpecChanged<resource::v1::DeviceClass>,
      .write = {.prepare = devices::PrepareDeviceClass, .validate = devices::ValidateDeviceClass},
      .table = {NameColumn(), AgeColumn()},
  };
}

}  // namespace keelson::resources
