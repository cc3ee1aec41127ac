// SPDX-License-Identifier: Apache-2.0
#include "crd/definition/kind.h"

#include <algorithm>
#include <set>

#include "base/strings.h"
#include "crd/lifecycle/status.h"
#include "crd/serving/conversion_webhook.h"
#include "keelson/cel/rule_set.h"
#include "keelson/meta/time.h"
#include "keelson/rules/field.h"
#include "keelson/runtime/encoding.h"
#include "keelson/runtime/string_formats.h"
#include "keelson/server/resource.h"

namespace keelson::crd {
namespace {

void PrepareCrd(Crd& crd, const Crd* /*old*/) {
  const CrdVersion* storage = StorageVersion(crd);
  if (storage != nullptr && !rules::Contains(crd.status().stored_versions(), storage->name())) {
    crd.mutable_status()->add_stored_versions(storage->name());
  }
}

// A placeholder may stand until the first real bundle has been injected.
void ValidateCrdAuthorities(const Crd& crd, const Crd* old, FieldErrors& errors) {
  if (old == nullptr || !IsEstablished(*old)) return;
  const absl::Status fault = CheckConversionAuthorities(crd);
  if (fault.ok() || !CheckConversionAuthorities(*old).ok()) return;
  errors.Add({FieldError::Type::kInvalid, "spec.conversion.webhookClientConfig.caBundle",
              Cat("Invalid value: ", fault.message())});
}

// A schema that the definition had already is left alone, so that one whose rules were never
// checked can still be labelled, repaired in parts and deleted.
void ValidateCrdAndRules(const Crd& crd, const Crd* old, const rules::Field& root) {
  ValidateCrd(crd, old, root);
  ValidateCrdAuthorities(crd, old, root.errors());
  const Value spec = StoredCrdSpec(crd);
  std::vector<Value> known;
  for (const CrdVersion& version :
       (old != nullptr ? *old : Crd::default_instance()).spec().versions()) {
    known.push_back(ToValue(version.schema().open_api_v3_schema()));
  }
  const auto check = [&](const Value& validation, const FieldPath& path) {
    const Value& schema = validation["openAPIV3Schema"];
    if (std::ranges::count(known, schema) > 0) return;
    cel::CheckRules(schema, path / "openAPIV3Schema", root.errors());
  };
  check(spec["validation"], "spec.validation");
  std::size_t index = 0;
  for (const Value& version : spec["versions"].as_array()) {
    check(version["schema"], FieldPath("spec.versions") / index++ / "schema");
  }
}

void CollectUnknownFormats(const apiextensions::v1::JSONSchemaProps& schema,
                           std::set<std::string>& formats) {
  const std::string& format = schema.format();
  if (schema.type() == "string" && !rules::IsAnyOf(format, {"", "password"}) &&
      FindFormat(format) == nullptr) {
    formats.insert(format);
  }
  for (const auto& property : schema.properties()) CollectUnknownFormats(property.second, formats);
  if (schema.items().has_schema()) CollectUnknownFormats(schema.items().schema(), formats);
  if (schema.additional_properties().has_schema()) {
    CollectUnknownFormats(schema.additional_properties().schema(), formats);
  }
}

std::set<std::string> UnknownFormats(const Crd& crd) {
  std::set<std::string> formats;
  for (const CrdVersion& version : crd.spec().versions()) {
    CollectUnknownFormats(version.schema().open_api_v3_schema(), formats);
  }
  return formats;
}

// No string is held against such a format.
void WarnOfUnknownFormats(const Crd& crd, const Crd* old, const rest::Call& call) {
  const std::set<std::string> known =
      old != nullptr ? UnknownFormats(*old) : std::set<std::string>();
  for (const std::string& format : UnknownFormats(crd)) {
    if (!known.contains(format)) call.Warn(Cat("unrecognized format ", Quote(Abbreviate(format))));
  }
}

void MarkCrdTerminating(Object& object) {
  Crd& crd = object.As<Crd>();
  if (!rules::Contains(crd.metadata().finalizers(), kCleanupFinalizer)) {
    crd.mutable_metadata()->add_finalizers(kCleanupFinalizer);
  }
  SetCrdCondition(crd,
                  {"Terminating", true, "InstanceDeletionPending",
                   "CustomResourceDefinition marked for deletion"},
                  ToTime(crd.metadata().deletion_timestamp()));
}

}  // namespace

ResourceDefinition CrdResource() {
  ResourceDefinition definition = Resource<Crd>{
      .style = ResourceStyle::kBuiltin,
      .require_version = true,
      .raises_generation = SpecChanged<Crd>,
      .write = {.prepare = PrepareCrd,
                .validate = ValidateCrdAndRules,
                .warn = WarnOfUnknownFormats},
      .status = {.validate = ValidateCrdStatus},
  };
  definition.strategy.qualified_finalizers = false;
  definition.strategy.deletion.mark = MarkCrdTerminating;
  definition.strategy.storage = {
      .json = true, .to_storage = CrdToStoredForm, .from_storage = CrdFromStoredForm};
  return definition;
}

}  // namespace keelson::crd
