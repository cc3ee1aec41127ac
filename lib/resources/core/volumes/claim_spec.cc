// SPDX-License-Identifier: Apache-2.0
#include "resources/core/volumes/claim_spec.h"

#include "keelson/rules/selector.h"
#include "resources/core/pod/spec.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

template <typename Reference>
void ValidateDataSource(const Reference& source, bool any_group, const Field& field) {
  (field / "name").Present(source.name());
  (field / "kind").Present(source.kind());
  if (!source.api_group().empty()) {
    if (!any_group) (field / "apiGroup").Name(source.api_group(), CheckDnsSubdomain);
  } else if (source.kind() != "PersistentVolumeClaim") {
    field.Invalid(source.kind(),
                  "must be 'PersistentVolumeClaim' when referencing the default apiGroup");
  }
}

void ValidateDataSources(const core::v1::PersistentVolumeClaimSpec& spec, bool any_group,
                         const Field& field) {
  const auto& source = spec.data_source();
  const auto& ref = spec.data_source_ref();
  if (spec.has_data_source()) ValidateDataSource(source, any_group, field / "dataSource");
  if (!spec.has_data_source_ref()) return;
  ValidateDataSource(ref, any_group, field / "dataSourceRef");
  if (!ref.namespace_().empty()) {
    (field / "dataSourceRef" / "namespace").Name(ref.namespace_(), CheckDnsLabel);
  }
  if (!spec.has_data_source()) return;
  if (!ref.namespace_().empty()) {
    field.Invalid(source, "may not be specified when dataSourceRef.namespace is specified");
  } else if (source.has_api_group() != ref.has_api_group() ||
             source.api_group() != ref.api_group() || source.kind() != ref.kind() ||
             source.name() != ref.name()) {
    field.Invalid(source, "must match dataSourceRef");
  }
}

}  // namespace

void ValidateAccessModes(const List<std::string>& modes, const Field& field) {
  if (modes.empty()) field.Required("at least 1 access mode is required");
  bool shared = false;
  for (const std::string& mode : modes) {
    const bool known =
        field.OneOf(mode, {"ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod"});
    if (known && mode != "ReadWriteOncePod") shared = true;
  }
  if (shared && Contains(modes, "ReadWriteOncePod")) {
    field.Forbidden("may not use ReadWriteOncePod with other access modes");
  }
}

void ValidateClaimSpec(const core::v1::PersistentVolumeClaimSpec& spec, const Field& field,
                       const core::v1::PersistentVolumeClaimSpec* old) {
  ValidateAccessModes(spec.access_modes(), field / "accessModes");
  if (spec.has_selector()) {
    rules::ValidateSelector(spec.selector(),
                            old != nullptr && !rules::IsValidSelector(old->selector()),
                            field / "selector");
  }

  const Field storage = (field / "resources").Key("storage");
  const QuantityMap& requests = spec.resources().requests();
  if (const auto request = requests.find("storage"); request == requests.end()) {
    storage.Required();
  } else {
    storage.Positive(request->second);
  }

  if (!spec.storage_class_name().empty()) {
    (field / "storageClassName").Name(spec.storage_class_name(), CheckDnsSubdomain);
  }
  if (spec.has_volume_mode()) {
    (field / "volumeMode").OneOf(spec.volume_mode(), {"Block", "Filesystem"});
  }
  const bool had_group = old != nullptr && (old->data_source().has_api_group() ||
                                            old->data_source_ref().has_api_group());
  ValidateDataSources(spec, had_group, field);
  if (!spec.volume_attributes_class_name().empty()) {
    (field / "volumeAttributesClassName")
        .Name(spec.volume_attributes_class_name(), CheckDnsSubdomain);
  }
}

}  // namespace keelson::resources
