// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <utility>

#include "absl/strings/escaping.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/validation.h"
#include "keelson/runtime/definition.h"
#include "runtime/definition/paths.h"

namespace keelson {
namespace runtime {
namespace {

Value DefinitionNames(const Kind& kind) {
  Value names = Value::Map{{"kind", kind.gvk.kind}, {"plural", kind.plural}};
  if (!kind.singular.empty()) names.Ensure("singular") = kind.singular;
  if (!kind.list_kind.empty()) names.Ensure("listKind") = kind.list_kind;
  for (const std::string& name : kind.short_names) {
    names.Ensure("shortNames").mutable_array().emplace_back(name);
  }
  for (const std::string& name : kind.categories) {
    names.Ensure("categories").mutable_array().emplace_back(name);
  }
  return names;
}

absl::Status AddOptionsToStored(const Descriptor& message, const CrdOptions& options,
                                Value::Array& versions) {
  Value& stored = versions.front();
  if (options.status_subresource) {
    KEELSON_RETURN_IF_ERROR(AddStatusSubresource(message, stored));
    // As for a declared one, a version that has no status goes without.
    for (Value& version : versions) AddStatusSubresource(message, version).IgnoreError();
  }
  for (const PrinterColumn& column : options.columns) {
    KEELSON_ASSIGN_OR_RETURN(Value entry,
                             DescribeColumn(column, SchemaOf(message), /*checked=*/false));
    Value::Array& columns = stored.Ensure("additionalPrinterColumns").mutable_array();
    std::erase_if(columns, [&](const Value& other) { return other["name"] == entry["name"]; });
    columns.push_back(std::move(entry));
  }
  return absl::OkStatus();
}

// A server adds the age only when there is no other column.
void AddAgeColumn(Value& version) {
  Value* columns = version.Find("additionalPrinterColumns");
  if (columns == nullptr) return;
  for (const Value& column : columns->as_array()) {
    if (column["name"] == "Age") return;
  }
  columns->mutable_array().emplace_back(
      Value::Map{{"name", "Age"}, {"jsonPath", ".metadata.creationTimestamp"}, {"type", "date"}});
}

// kube-apiserver takes what all versions have alike for the definition's own, and then refuses
// selectable fields of its own if the schemas are the versions'. So the last version gets them in
// another order, or beside one that selects nothing out.
void KeepSelectableFieldsApart(Value::Array& versions) {
  bool one_schema = true;
  for (const Value& version : versions) {
    if (version["selectableFields"] != versions.front()["selectableFields"]) return;
    one_schema = one_schema && version["schema"] == versions.front()["schema"];
  }
  if (one_schema || versions.back().Find("selectableFields") == nullptr) return;
  Value::Array& fields = versions.back().Ensure("selectableFields").mutable_array();
  if (fields.size() == 1) {
    fields.emplace_back(Value::Map{{"jsonPath", ".kind"}});
  } else {
    std::swap(fields.front(), fields.back());
  }
}

// The path of a field of `own` that the other schema lacks or has in another type; or nothing.
std::string FirstFieldToConvert(const Value& own, const Value& other, const std::string& path) {
  if (other.is_null() || own["type"] != other["type"]) return path;
  for (const auto& [name, property] : own["properties"].as_map()) {
    std::string found =
        FirstFieldToConvert(property, other["properties"][name], Cat(path, ".", name));
    if (!found.empty()) return found;
  }
  const char* inner = own.Find("items") != nullptr ? "items" : "additionalProperties";
  return own[inner].is_map() ? FirstFieldToConvert(own[inner], other[inner], path + "[*]") : "";
}

// With no webhook, a cluster converts by changing `apiVersion` and pruning.
absl::Status CheckNeedsNoWebhook(const Value::Array& versions) {
  const Value& stored = versions.front()["schema"]["openAPIV3Schema"];
  for (const Value& version : versions) {
    const Value& own = version["schema"]["openAPIV3Schema"];
    std::string field = FirstFieldToConvert(own, stored, "");
    if (field.empty() && version["served"].as_bool()) field = FirstFieldToConvert(stored, own, "");
    if (field.empty()) continue;
    return absl::InvalidArgumentError(
        Cat("its version ", version["name"].as_string(), " differs in ", field,
            ", which would be lost without a conversion webhook; say where that is, with "
            "CrdOptions::conversion or with CONVERSION_SERVICE in CMake"));
  }
  return absl::OkStatus();
}

absl::StatusOr<Value> WebhookAddress(const CrdConversion& webhook) {
  const bool has_service = !webhook.service_name.empty() || !webhook.service_namespace.empty();
  if (!webhook.path.starts_with('/')) {
    return absl::InvalidArgumentError("the conversion webhook's path must start with a slash");
  }
  if (!webhook.url.empty()) {
    constexpr std::string_view kScheme = "https://";
    if (has_service || !webhook.url.starts_with(kScheme) || webhook.url.size() == kScheme.size() ||
        webhook.url.find_first_of("?#") != std::string::npos) {
      return absl::InvalidArgumentError(
          "the conversion webhook needs either a Service, or an https URL with no query");
    }
    const bool has_path = webhook.url.find('/', kScheme.size()) != std::string::npos;
    return Value::Map{{"url", has_path ? webhook.url : webhook.url + webhook.path}};
  }
  if (webhook.service_name.empty() || webhook.service_namespace.empty() || webhook.port < 1 ||
      webhook.port > UINT16_MAX) {
    return absl::InvalidArgumentError(
        "the conversion webhook's Service needs a namespace, a name and a port from 1 to 65535");
  }
  return Value::Map{{"service", Value::Map{{"namespace", webhook.service_namespace},
                                           {"name", webhook.service_name},
                                           {"path", webhook.path},
                                           {"port", webhook.port}}}};
}

absl::Status AddCrdConversion(const CrdConversion& webhook, Value& spec) {
  const Value::Array& versions = spec["versions"].as_array();
  if (versions.size() == 1) return absl::OkStatus();
  if (webhook.url.empty() && webhook.service_name.empty() && webhook.service_namespace.empty()) {
    return CheckNeedsNoWebhook(versions);
  }
  KEELSON_ASSIGN_OR_RETURN(Value client, WebhookAddress(webhook));
  if (webhook.ca_bundle.find("PRIVATE KEY-----") != std::string::npos) {
    return absl::InvalidArgumentError(
        "the conversion webhook's CA bundle holds a private key, which the CRD would publish; give "
        "only the certificates");
  }
  if (!webhook.ca_bundle.empty()) client.Ensure("caBundle") = absl::Base64Escape(webhook.ca_bundle);
  spec.Ensure("conversion") = Value::Map{
      {"strategy", "Webhook"},
      {"webhook",
       Value::Map{{"clientConfig", client}, {"conversionReviewVersions", Value::Array{"v1"}}}}};
  return absl::OkStatus();
}

absl::StatusOr<Value> DefinitionSpec(const Kind& kind, const Descriptor& message,
                                     const CrdOptions& options) {
  const std::string& group = kind.gvk.group;
  if (!CheckDnsSubdomain(group).empty() || group.find('.') == std::string::npos) {
    return absl::InvalidArgumentError(
        Cat("the group of a CRD is a domain with a dot, which ", Quote(group), " is not"));
  }
  Value::Array versions = DefinitionOf(message).versions;
  versions.front().Ensure("name") = kind.gvk.version;
  KEELSON_RETURN_IF_ERROR(AddOptionsToStored(message, options, versions));
  for (Value& version : versions) AddAgeColumn(version);
  KeepSelectableFieldsApart(versions);
  Value spec = Value::Map{{"group", group},
                          {"names", DefinitionNames(kind)},
                          {"scope", kind.namespaced ? "Namespaced" : "Cluster"}};
  spec.Ensure("versions") = std::move(versions);
  KEELSON_RETURN_IF_ERROR(AddCrdConversion(options.conversion, spec));
  return spec;
}

}  // namespace
}  // namespace runtime

absl::StatusOr<Unstructured> DefinitionManifest(const Kind& kind,
                                                const google::protobuf::Descriptor& message,
                                                const CrdOptions& options) {
  const DeclaredDefinition& declared = DefinitionOf(message);
  if (!declared.faults.empty()) return absl::InvalidArgumentError(declared.faults.front());
  if (kind.gvk.group.empty() || kind.gvk.version.empty() || kind.plural.empty() ||
      declared.versions.empty()) {
    return absl::InvalidArgumentError(
        Cat(message.full_name(),
            " must be a message of your own, with a field `metadata`, and a (keelson.api.kind) "
            "with a group, version and plural"));
  }
  Unstructured crd({"apiextensions.k8s.io", "v1", "CustomResourceDefinition"});
  ObjectMeta& metadata = *crd.mutable_metadata();
  metadata.set_name(Cat(kind.plural, ".", kind.gvk.group));
  for (const auto& [key, text] : options.annotations) (*metadata.mutable_annotations())[key] = text;
  FieldErrors errors;
  ValidateAnnotations(metadata.annotations(), "annotations", errors);
  if (!errors.empty()) return absl::InvalidArgumentError(errors.begin()->ToString());
  KEELSON_ASSIGN_OR_RETURN(crd.mutable_content().Ensure("spec"),
                           runtime::DefinitionSpec(kind, message, options));
  return crd;
}

}  // namespace keelson
