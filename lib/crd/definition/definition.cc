// SPDX-License-Identifier: Apache-2.0
#include "crd/definition/definition.h"

#include "keelson/base/status_macros.h"
#include "keelson/runtime/encoding.h"

namespace keelson::crd {
namespace {

// What versions can share: its name in a version, and in the stored spec.
constexpr std::pair<const char*, const char*> kSharedParts[] = {
    {"schema", "validation"},
    {"subresources", "subresources"},
    {"additionalPrinterColumns", "additionalPrinterColumns"},
    {"selectableFields", "selectableFields"}};

Value TakeMember(Value& map, std::string_view key) {
  Value* member = map.Find(key);
  if (member == nullptr) return {};
  Value taken = std::move(*member);
  map.mutable_map().Erase(key);
  return taken;
}

void PutMember(Value& map, std::string_view key, Value member) {
  if (!member.is_null()) map.Ensure(key) = std::move(member);
}

void RenameColumnPaths(Value& version, const char* from, const char* to) {
  Value* columns = version.Find("additionalPrinterColumns");
  if (columns == nullptr) return;
  for (Value& column : columns->mutable_array()) PutMember(column, to, TakeMember(column, from));
}

void ShareCommonParts(Value::Array& versions, Value& spec) {
  spec.Ensure("version") = versions.front()["name"];
  for (const auto& [own, shared] : kSharedParts) {
    const auto like_first = [&, key = own](const Value& version) {
      return version[key] == versions.front()[key];
    };
    if (!std::all_of(versions.begin() + 1, versions.end(), like_first)) continue;
    for (Value& version : versions) PutMember(spec, shared, TakeMember(version, own));
  }
}

void RestoreSpec(Value& spec) {
  Value versions = TakeMember(spec, "versions");
  if (versions.as_array().empty()) {
    versions.mutable_array().emplace_back(
        Value::Map{{"name", spec["version"]}, {"served", true}, {"storage", true}});
  }
  for (Value& version : versions.mutable_array()) {
    for (const auto& [own, shared] : kSharedParts) PutMember(version, own, spec[shared]);
    RenameColumnPaths(version, "JSONPath", "jsonPath");
  }
  spec.Ensure("versions") = std::move(versions);
  if (spec["preserveUnknownFields"].is_null()) spec.Ensure("preserveUnknownFields") = true;
  if (Value* conversion = spec.Find("conversion")) {
    Value webhook;
    PutMember(webhook, "clientConfig", TakeMember(*conversion, "webhookClientConfig"));
    PutMember(webhook, "conversionReviewVersions", (*conversion)["conversionReviewVersions"]);
    PutMember(*conversion, "webhook", std::move(webhook));
  }
}

}  // namespace

const CrdVersion* StorageVersion(const Crd& crd) {
  for (const CrdVersion& version : crd.spec().versions()) {
    if (version.storage()) return &version;
  }
  return nullptr;
}

bool IsEstablished(const Crd& crd) {
  return std::ranges::any_of(crd.status().conditions(), [](const CrdCondition& condition) {
    return condition.type() == "Established" && condition.status() == "True";
  });
}

Approval ApprovalOf(const Crd& crd) {
  const std::string group = "." + crd.spec().group();
  if (!group.ends_with(".k8s.io") && !group.ends_with(".kubernetes.io"))
    return Approval::kNotNeeded;
  const auto& annotations = crd.metadata().annotations();
  const auto found = annotations.find(kApprovalAnnotation);
  if (found == annotations.end() || found->second.empty()) return Approval::kMissing;
  const std::string& text = found->second;
  if (text.starts_with("unapproved")) return Approval::kBypassed;
  const std::size_t scheme = text.find("://");
  const bool is_url = scheme != std::string::npos && scheme > 0 && scheme + 3 < text.size();
  return is_url ? Approval::kGiven : Approval::kInvalid;
}

Value StoredCrdSpec(const Crd& crd) {
  Value spec = ToValue(crd.spec());
  Value versions = TakeMember(spec, "versions");
  for (Value& version : versions.mutable_array())
    RenameColumnPaths(version, "jsonPath", "JSONPath");
  if (!versions.as_array().empty()) ShareCommonParts(versions.mutable_array(), spec);
  spec.Ensure("versions") = std::move(versions);
  spec.Ensure("preserveUnknownFields") = crd.spec().preserve_unknown_fields();
  if (Value* conversion = spec.Find("conversion")) {
    Value webhook = TakeMember(*conversion, "webhook");
    PutMember(*conversion, "webhookClientConfig", TakeMember(webhook, "clientConfig"));
    PutMember(*conversion, "conversionReviewVersions", webhook["conversionReviewVersions"]);
  }
  return spec;
}

absl::Status CrdToStoredForm(Object& object) {
  Crd& crd = object.As<Crd>();
  Unstructured stored({object.gvk().group, "v1beta1", object.gvk().kind});
  stored.mutable_content().Ensure("spec") = StoredCrdSpec(crd);
  stored.mutable_content().Ensure("status") = ToValue(crd.status());
  stored.mutable_metadata()->Swap(crd.mutable_metadata());
  object = std::move(stored);
  return absl::OkStatus();
}

absl::Status CrdFromStoredForm(Object& object) {
  auto* stored = object.TryAs<Unstructured>();
  if (stored == nullptr) return absl::OkStatus();
  RestoreSpec(stored->mutable_content().Ensure("spec"));
  Crd crd;
  KEELSON_RETURN_IF_ERROR(FromValue(stored->content(), crd));
  crd.mutable_metadata()->Swap(stored->mutable_metadata());
  object = std::move(crd);
  return absl::OkStatus();
}

}  // namespace keelson::crd
