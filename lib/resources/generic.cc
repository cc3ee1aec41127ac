// SPDX-License-Identifier: Apache-2.0
#include "resources/generic.h"

#include "api/rules/field.h"
#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/api/scheme.h"
#include "keelson/base/status_macros.h"
#include "keelson/runtime/encoding.h"
#include "resources/definition.h"
#include "resources/devices/admin_access.h"

namespace keelson::resources {
namespace {

struct GenericGroup {
  std::string_view name;
  bool has_generation = false;
  bool return_deleted = false;
};

constexpr GenericGroup kGenericGroups[] = {
    {.name = "flowcontrol.apiserver.k8s.io", .has_generation = true},
    {.name = "resource.k8s.io", .return_deleted = true},
};

ResourceDefinition DefineGeneric(const Kind& kind, const GenericGroup& group) {
  ResourceDefinition definition{.kind = kind, .table = NameAndAgeTable()};
  rest::Strategy& strategy = definition.strategy;
  strategy.deletion.return_object = group.return_deleted;
  if (group.has_generation || rules::IsAnyOf(kind.gvk.kind, {"DeviceClass", "ResourceSlice"})) {
    strategy.write.raises_generation =
        ResourceDefinition::Custom(kind, false).strategy.write.raises_generation;
  }
  strategy.selectable_namespace = kind.gvk.kind != "ResourceSlice";
  if (kind.prototype->GetDescriptor()->FindFieldByName("status") != nullptr) {
    definition.status.emplace();
  }
  return definition;
}

// The scheduler lists slices by these.
std::vector<rest::SelectableField> ResourceSliceFields() {
  std::vector<rest::SelectableField> fields;
  for (const char* name : {"nodeName", "driver"}) {
    fields.push_back({Cat("spec.", name), [name](const Object& slice) {
                        return ToValue(slice)["spec"][name].as_string();
                      }});
  }
  return fields;
}

}  // namespace

absl::Status AddGenericResources(Catalog& catalog) {
  for (const Kind& kind : BuiltinScheme().kinds()) {
    const auto* group = std::ranges::find(kGenericGroups, kind.gvk.group, &GenericGroup::name);
    if (kind.plural.empty() || group == std::end(kGenericGroups)) continue;
    ResourceDefinition definition = DefineGeneric(kind, *group);
    if (kind.gvk.kind == "ResourceSlice") definition.strategy.fields = ResourceSliceFields();
    GuardAdminAccess(catalog.Find<core::v1::Namespace>(), definition);
    KEELSON_RETURN_IF_ERROR(catalog.Add(std::move(definition)));
  }
  return absl::OkStatus();
}

}  // namespace keelson::resources
