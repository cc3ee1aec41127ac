// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <cstdint>
#include <set>
#include <string>

#include "absl/strings/str_format.h"
#include "base/strings.h"
#include "base/utf8.h"
#include "keelson/meta/identifiers.h"
#include "keelson/meta/time.h"
#include "keelson/meta/validation.h"

namespace keelson {
namespace {

using meta::v1::ObjectMeta;

void ValidateGenerateName(const std::string& prefix, NameRule rule, const FieldPath& path,
                          FieldErrors& errors) {
  // A suffix will follow, so a final dash is fine. Kubernetes overlooks the character before that
  // dash too, and leaves it to the check of the whole name.
  std::string sample = prefix;
  if (sample.size() > 1 && sample.back() == '-') sample.replace(sample.size() - 2, 2, "a");
  for (const std::string_view problem : rule(sample)) errors.Invalid(path, prefix, problem);
}

void ValidateIdentity(const ObjectMeta& metadata, const ObjectMetaRules& rules,
                      const FieldPath& path, FieldErrors& errors) {
  if (!metadata.generate_name().empty()) {
    ValidateGenerateName(metadata.generate_name(), rules.name, path / "generateName", errors);
  }
  if (metadata.name().empty()) {
    errors.Required(path / "name", "name or generateName is required");
  } else {
    // Whatever its kind's rule allows, a name has to fit in a URL and in a storage key.
    const NameRule rule = rules.name(metadata.name()).empty() ? CheckPathSegmentName : rules.name;
    ValidateName(metadata.name(), rule, path / "name", errors);
  }
  if (metadata.namespace_().empty()) {
    if (rules.namespaced) errors.Required(path / "namespace");
  } else if (rules.namespaced) {
    ValidateName(metadata.namespace_(), CheckDnsLabel, path / "namespace", errors);
  } else {
    errors.Forbidden(path / "namespace", "not allowed on this type");
  }
}

std::string NameOwner(const meta::v1::OwnerReference& owner) {
  return Cat(Abbreviate(owner.kind()), "/", Abbreviate(owner.name()));
}

Value OwnerAsValue(const meta::v1::OwnerReference& owner) {
  return Value::Map{{"apiVersion", owner.api_version()},
                    {"kind", owner.kind()},
                    {"name", owner.name()},
                    {"uid", owner.uid()}};
}

void ValidateOwner(const meta::v1::OwnerReference& owner, const FieldPath& path,
                   FieldErrors& errors) {
  const GroupVersionKind kind = GroupVersionKind::From(owner.api_version(), owner.kind());
  if (kind.version.empty() || kind.version.find('/') != std::string::npos) {
    errors.Invalid(path / "apiVersion", owner.api_version(), "version must not be empty");
  }
  if (owner.kind().empty()) errors.Invalid(path / "kind", "", "must not be empty");
  if (owner.name().empty()) errors.Invalid(path / "name", "", "must not be empty");
  if (owner.uid().empty()) errors.Invalid(path / "uid", "", "must not be empty");
  if (kind.group.empty() && kind.version == "v1" && kind.kind == "Event") {
    errors.Invalid(path, OwnerAsValue(owner),
                   Cat(kind.ToString(), " is disallowed from being an owner"));
  }
}

// Kubernetes gives these errors no index.
void ValidateOwners(const ObjectMeta& metadata, const FieldPath& path, FieldErrors& errors) {
  const meta::v1::OwnerReference* controller = nullptr;
  for (const meta::v1::OwnerReference& owner : metadata.owner_references()) {
    ValidateOwner(owner, path, errors);
    if (!owner.controller()) continue;
    if (controller == nullptr) {
      controller = &owner;
    } else {
      errors.Invalid(path, Value::Array{OwnerAsValue(*controller), OwnerAsValue(owner)},
                     Cat("Only one reference can have Controller set to true. Found \"true\" in "
                         "references for ",
                         NameOwner(*controller), " and ", NameOwner(owner)));
    }
  }
}

void ValidateFinalizers(const ObjectMeta& metadata, const FieldPath& path, FieldErrors& errors) {
  const auto& finalizers = metadata.finalizers();
  bool orphan = false;
  bool foreground = false;
  for (const std::string& finalizer : finalizers) {
    ValidateName(finalizer, CheckQualifiedName, path, errors);
    orphan |= finalizer == "orphan";
    foreground |= finalizer == "foregroundDeletion";
  }
  if (orphan && foreground) {
    errors.Invalid(path, Value::Array(finalizers.begin(), finalizers.end()),
                   "finalizer orphan and foregroundDeletion cannot be both set");
  }
}

void ValidateFinalizerDomains(const ObjectMeta& metadata, const FieldPath& path,
                              FieldErrors& errors) {
  for (int i = 0; i < metadata.finalizers_size(); ++i) {
    const std::string& name = metadata.finalizers(i);
    if (name.find('/') == std::string::npos && name != "kubernetes" && name != "orphan" &&
        name != "foregroundDeletion") {
      errors.Invalid(path / i, name,
                     "name is neither a standard finalizer name nor is it fully qualified");
    }
  }
}

void ValidateManager(std::string_view manager, const FieldPath& path, FieldErrors& errors) {
  constexpr std::size_t kMaxManagerSize = 128;
  if (manager.size() > kMaxManagerSize) errors.TooLong(path, kMaxManagerSize);
  for (std::size_t at = 0; at < manager.size();) {
    const Utf8Character next = DecodeUtf8(manager.substr(at));
    if (!IsPrintable(next.code)) {
      errors.Invalid(path, manager,
                     absl::StrFormat("invalid character U+%04X (at position %d)",
                                     static_cast<std::uint32_t>(next.code), at));
      return;
    }
    at += next.size;
  }
}

void ValidateManagedFields(const meta::v1::ManagedFieldsEntry& entry, const FieldPath& path,
                           FieldErrors& errors) {
  constexpr std::size_t kMaxSubresourceSize = 256;
  if (entry.operation() != "Apply" && entry.operation() != "Update") {
    errors.Invalid(path / "operation", entry.operation(), "must be `Apply` or `Update`");
  }
  if (!entry.fields_type().empty() && entry.fields_type() != "FieldsV1") {
    errors.Invalid(path / "fieldsType", entry.fields_type(), "must be `FieldsV1`");
  }
  ValidateManager(entry.manager(), path / "manager", errors);
  if (entry.subresource().size() > kMaxSubresourceSize) {
    errors.TooLong(path / "subresource", kMaxSubresourceSize);
  }
}

void ValidateNoNewFinalizers(const ObjectMeta& metadata, const ObjectMeta& old,
                             const FieldPath& path, FieldErrors& errors) {
  std::set<std::string_view> added(metadata.finalizers().begin(), metadata.finalizers().end());
  for (const std::string& finalizer : old.finalizers()) added.erase(finalizer);
  if (added.empty()) return;
  std::string names;
  for (const std::string_view name : added) Append(names, names.empty() ? "" : ", ", Quote(name));
  errors.Forbidden(path, Cat("no new finalizers can be added if the object is being deleted, found "
                             "new finalizers []string{",
                             Abbreviate(names), "}"));
}

Value GracePeriodOf(const ObjectMeta& metadata) {
  if (!metadata.has_deletion_grace_period_seconds()) return nullptr;
  return metadata.deletion_grace_period_seconds();
}

}  // namespace

void ValidateObjectMeta(const ObjectMeta& metadata, const ObjectMetaRules& rules,
                        const FieldPath& path, FieldErrors& errors) {
  ValidateIdentity(metadata, rules, path, errors);
  if (metadata.generation() < 0) {
    errors.Invalid(path / "generation", metadata.generation(),
                   "must be greater than or equal to 0");
  }
  ValidateLabels(metadata.labels(), path / "labels", errors);
  ValidateAnnotations(metadata.annotations(), path / "annotations", errors);
  ValidateOwners(metadata, path / "ownerReferences", errors);
  ValidateFinalizers(metadata, path / "finalizers", errors);
  for (int i = 0; i < metadata.managed_fields_size(); ++i) {
    ValidateManagedFields(metadata.managed_fields(i), path / "managedFields" / i, errors);
  }
  if (rules.qualified_finalizers) ValidateFinalizerDomains(metadata, path / "finalizers", errors);
}

void ValidateObjectMetaUpdate(const ObjectMeta& metadata, const ObjectMeta& old,
                              const FieldPath& path, FieldErrors& errors) {
  if (!IsUnset(old.deletion_timestamp())) {
    ValidateNoNewFinalizers(metadata, old, path / "finalizers", errors);
  }
  if (metadata.generation() < old.generation()) {
    errors.Invalid(path / "generation", metadata.generation(), "must not be decremented");
  }
  const auto keep = [&](std::string_view field, const auto& now, const auto& before) {
    if (now != before) errors.Invalid(path / field, now, "field is immutable");
  };
  const auto keep_time = [&](std::string_view field, const meta::v1::Time& now,
                             const meta::v1::Time& before) {
    if (ToTime(now) == ToTime(before)) return;
    errors.Invalid(path / field, IsUnset(now) ? Value() : Value(FormatRfc3339(ToTime(now))),
                   "field is immutable");
  };
  keep("name", metadata.name(), old.name());
  keep("namespace", metadata.namespace_(), old.namespace_());
  keep("uid", metadata.uid(), old.uid());
  keep_time("creationTimestamp", metadata.creation_timestamp(), old.creation_timestamp());
  keep_time("deletionTimestamp", metadata.deletion_timestamp(), old.deletion_timestamp());
  keep("deletionGracePeriodSeconds", GracePeriodOf(metadata), GracePeriodOf(old));
}

}  // namespace keelson
