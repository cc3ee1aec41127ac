// SPDX-License-Identifier: Apache-2.0
#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "base/utf8.h"
#include "crd/definition/definition.h"
#include "crd/definition/schema_rules.h"
#include "keelson/rules/webhook_client.h"
#include "keelson/runtime/encoding.h"

namespace keelson::crd {
namespace {

constexpr int kMaxSelectableFields = 8;
constexpr std::size_t kMaxDeprecationWarning = 256;
// Each has a store and routes of its own.
constexpr int kMaxCrdVersions = 100;
constexpr std::string_view kNotSimplePath = "must be a simple json path starting with .";

void ValidateCrdNames(const CrdNames& names, const Field& field) {
  const auto label = [](const std::string& name, const Field& at) {
    at.Name(name, CheckDns1035Label);
  };
  if (!names.plural().empty()) label(names.plural(), field / "plural");
  if (!names.singular().empty()) label(names.singular(), field / "singular");
  if (!names.kind().empty())
    structural::ValidateKindName(names.kind(), field.path() / "kind", field.errors());
  if (!names.list_kind().empty()) {
    structural::ValidateKindName(names.list_kind(), field.path() / "listKind", field.errors());
  }
  if (!names.kind().empty() && names.kind() == names.list_kind()) {
    (field / "listKind").Invalid(names.list_kind(), "kind and listKind may not be the same");
  }
  (field / "shortNames").Each(names.short_names(), label);
  (field / "categories").Each(names.categories(), label);
}

void ValidateCrdIdentity(const Crd& crd, const Field& root) {
  const Field field = root / "spec";
  const std::string& group = crd.spec().group();
  const CrdNames& names = crd.spec().names();
  const std::string& name = crd.metadata().name();
  if (!name.empty() && name != Cat(names.plural(), ".", group)) {
    (root / "metadata" / "name").Invalid(name, R"(must be spec.names.plural+"."+spec.group)");
  }
  if ((field / "group").Present(group) && (field / "group").Name(group, CheckDnsSubdomain) &&
      group.find('.') == std::string::npos) {
    (field / "group").Invalid(group, "should be a domain with at least one dot");
  }
  if ((field / "scope").Present(crd.spec().scope())) {
    (field / "scope").OneOf(crd.spec().scope(), {"Cluster", "Namespaced"});
  }
  (field / "names" / "plural").Present(names.plural());
  (field / "names" / "singular").Present(names.singular());
  (field / "names" / "kind").Present(names.kind());
  (field / "names" / "listKind").Present(names.list_kind());
  ValidateCrdNames(names, field / "names");
}

void ValidateDeprecation(const CrdVersion& version, const Field& field) {
  if (!version.has_deprecation_warning()) return;
  const std::string& warning = version.deprecation_warning();
  if (!version.deprecated()) {
    field.Invalid(warning, "can only be set for deprecated versions");
  } else if (warning.empty()) {
    field.Invalid(warning, "must not be an empty string");
  } else if (warning.size() > kMaxDeprecationWarning) {
    field.Invalid(warning, Cat("must be <= ", kMaxDeprecationWarning, " characters long"));
  }
  for (std::string_view rest = warning; !rest.empty();) {
    const Utf8Character next = DecodeUtf8(rest);
    if (!IsPrintable(next.code)) {
      return field.Invalid(warning, "must only contain printable UTF-8 characters");
    }
    rest.remove_prefix(next.size);
  }
}

void ValidateCrdVersions(const Crd& crd, const Field& spec) {
  const auto& versions = crd.spec().versions();
  absl::flat_hash_set<std::string> names;
  (spec / "versions").Each(versions, [&](const CrdVersion& version, const Field& field) {
    (field / "name").Name(version.name(), CheckDns1035Label);
    if (!names.insert(version.name()).second) {
      (spec / "versions").Invalid(version.name(), "must contain unique version names");
    }
    if (!version.schema().has_open_api_v3_schema() && !crd.spec().preserve_unknown_fields()) {
      (field / "schema" / "openAPIV3Schema").Required();
    }
    ValidateDeprecation(version, field / "deprecationWarning");
  });
  if (const auto count = std::ranges::count_if(versions, &CrdVersion::storage); count != 1) {
    (spec / "versions").Invalid(count, "must have exactly one version marked as storage version");
  }
  if (!versions.empty() && !versions[0].name().empty()) {
    (spec / "version").Name(versions[0].name(), CheckDns1035Label);
  }
}

void ValidateScalePaths(const Value& scale, const Field& field) {
  const auto check = [&](const char* key, bool in_spec, bool in_status) {
    const std::string& path = scale[key].as_string();
    if (in_spec != in_status) (field / key).Present(path);
    if (path.empty() || (in_spec && path.starts_with(".spec.")) ||
        (in_status && path.starts_with(".status."))) {
      return;
    }
    if (!path.starts_with('.')) return (field / key).Invalid(path, kNotSimplePath);
    const char* parts = in_spec ? ".spec" : ".status";
    (field / key)
        .Invalid(path, Cat("should be a json path under ",
                           in_spec && in_status ? "either .spec or .status" : parts));
  };
  check("specReplicasPath", /*in_spec=*/true, /*in_status=*/false);
  check("statusReplicasPath", /*in_spec=*/false, /*in_status=*/true);
  check("labelSelectorPath", /*in_spec=*/true, /*in_status=*/true);
}

void ValidatePrinterColumn(const Value& column, const Field& field) {
  (field / "name").Present(column["name"].as_string());
  const std::string& type = column["type"].as_string();
  constexpr std::string_view kTypes = "must be one of boolean,date,integer,number,string";
  if ((field / "type").Present(type, kTypes) &&
      !rules::IsAnyOf(type, {"boolean", "date", "integer", "number", "string"})) {
    (field / "type").Invalid(type, kTypes);
  }
  const std::string& format = column["format"].as_string();
  if (!rules::IsAnyOf(format, {"", "byte", "date", "date-time", "double", "float", "int32", "int64",
                               "password"})) {
    (field / "format")
        .Invalid(format, "must be one of byte,date,date-time,double,float,int32,int64,password");
  }
  const std::string& path = column["JSONPath"].as_string();
  if ((field / "JSONPath").Present(path) && !path.starts_with('.')) {
    (field / "JSONPath").Invalid(path, kNotSimplePath);
  }
}

// The schema at a path such as ".spec.color", or null.
const Value* SchemaAtPath(const Value& root, const std::string& path) {
  if (!path.starts_with('.') || path.find_first_of("[]") != std::string::npos) return nullptr;
  const Value* schema = &root;
  for (const absl::string_view name : absl::StrSplit(absl::string_view(path).substr(1), '.')) {
    const Value* property = (*schema)["properties"].Find(ToStd(name));
    schema = property != nullptr ? property : schema->Find("additionalProperties");
    if (schema == nullptr || name.empty()) return nullptr;
  }
  return schema;
}

void ValidateSelectableFields(const Value& fields, const Value& schema, const Field& field) {
  absl::flat_hash_set<std::string> seen;
  std::size_t index = 0;
  for (const Value& selectable : fields.as_array()) {
    const Field at = field / index++ / "jsonPath";
    const std::string& path = selectable["jsonPath"].as_string();
    if (!at.Present(path)) continue;
    const Value* target = SchemaAtPath(schema, path);
    if (target == nullptr) {
      const bool indexes = path.find('[') != std::string::npos;
      at.Invalid(path, Cat("is an invalid path: ", indexes ? "array notation is not allowed"
                                                           : "does not refer to a valid field"));
      continue;
    }
    if (path.starts_with(".metadata.")) {
      at.Invalid(path, "must not point to fields in metadata");
    } else if (!rules::IsAnyOf((*target)["type"].as_string(), {"string", "boolean", "integer"})) {
      at.Invalid(path, "must point to a field of type string, boolean or integer");
    }
    at.Unique(path, seen);
  }
  field.MaxItems(static_cast<int>(seen.size()), kMaxSelectableFields);
}

// Validates what stands either in each version or, if they all agree, in the stored spec.
class VersionPartsChecker {
 public:
  VersionPartsChecker(const Value& spec, bool structural) : spec_(spec), structural_(structural) {}

  void CheckAll(const Field& field) {
    bool any_has_status = HasStatus(spec_);
    std::size_t index = 0;
    for (const Value& version : spec_["versions"].as_array()) {
      any_has_status = any_has_status || HasStatus(version);
      Check(version, "schema", HasStatus(spec_) || HasStatus(version),
            field / "versions" / index++);
    }
    Check(spec_, "validation", any_has_status, field);
  }

 private:
  static bool HasStatus(const Value& owner) { return owner["subresources"]["status"].is_map(); }

  void Check(const Value& owner, const char* schema_key, bool has_status, const Field& field) {
    const Value& schema = owner[schema_key]["openAPIV3Schema"];
    const Field schema_field = field / schema_key / "openAPIV3Schema";
    if (schema.is_map() && ValidateSchemaKeywords(schema, has_status, schema_field) &&
        structural_) {
      ValidateStructuralSchema(schema, patterns_, budget_, schema_field);
    }
    if (const Value* scale = owner["subresources"].Find("scale")) {
      ValidateScalePaths(*scale, field / "subresources" / "scale");
    }
    std::size_t index = 0;
    for (const Value& column : owner["additionalPrinterColumns"].as_array()) {
      ValidatePrinterColumn(column, field / "additionalPrinterColumns" / index++);
    }
    const Value* fields = owner.Find("selectableFields");
    if (fields == nullptr) return;
    if (schema.is_map())
      return ValidateSelectableFields(*fields, schema, field / "selectableFields");
    // As in Kubernetes, the versions may not agree on just one of the two.
    (field / "selectableFields")
        .Invalid("", &owner == &spec_ ? "may only be set when validations.schema is included"
                                      : "may only be set when `version.schema.openAPIV3Schema` is "
                                        "not included");
  }

  const Value& spec_;
  const bool structural_;
  Patterns patterns_;
  ValidationBudget budget_;
};

void ValidateConversion(const apiextensions::v1::CustomResourceConversion& conversion,
                        const Field& field) {
  if ((field / "strategy").Present(conversion.strategy())) {
    (field / "strategy").OneOf(conversion.strategy(), {"None", "Webhook"});
  }
  const auto& webhook = conversion.webhook();
  const auto& versions = webhook.conversion_review_versions();
  const Field client = field / "webhookClientConfig";
  const Field reviews = field / "conversionReviewVersions";
  if (conversion.strategy() != "Webhook") {
    constexpr std::string_view kStray = "should not be set when strategy is not set to Webhook";
    if (webhook.has_client_config()) client.Forbidden(kStray);
    if (!versions.empty()) reviews.Forbidden(kStray);
    return;
  }
  if (webhook.has_client_config()) {
    rules::ValidateWebhookClient(webhook.client_config(), client);
  } else {
    client.Required("required when strategy is set to Webhook");
  }
  absl::flat_hash_set<std::string> seen;
  reviews.Each(versions, [&](const std::string& version, const Field& at) {
    if (!seen.insert(version).second) at.Invalid(version, "duplicate version");
    at.Name(version, CheckDns1035Label);
  });
  if (versions.empty()) {
    reviews.Required();
  } else if (!seen.contains("v1") && !seen.contains("v1beta1")) {
    reviews.Invalid(Value::Array(versions.begin(), versions.end()),
                    "must include at least one of v1, v1beta1");
  }
}

void ValidateStoredVersions(const Crd& crd, const Field& field) {
  const auto& stored = crd.status().stored_versions();
  if (stored.empty()) return field.Invalid(Value(), "must have at least one stored version");
  for (const CrdVersion& version : crd.spec().versions()) {
    if (version.storage() && !rules::Contains(stored, version.name())) {
      field.Invalid(Value::Array(stored.begin(), stored.end()),
                    Cat("must have the storage version ", Abbreviate(version.name())));
    }
  }
  field.Each(stored, [&](const std::string& name, const Field& at) {
    if (std::ranges::count(crd.spec().versions(), name, &CrdVersion::name) > 0) return;
    at.Invalid(name, Cat("missing from spec.versions; ", Abbreviate(name),
                         " was previously a storage version, and must remain in spec.versions "
                         "while objects may be stored in it"));
  });
}

void ValidateApproval(const Crd& crd, const Crd* old, const Field& root) {
  const Approval approval = ApprovalOf(crd);
  if (old != nullptr && ApprovalOf(*old) == approval) return;
  const Field field = (root / "metadata" / "annotations").Key(kApprovalAnnotation);
  const std::string rule =
      Cat("protected groups must have approval annotation ", Quote(kApprovalAnnotation),
          R"( with either a URL or a reason starting with "unapproved")");
  if (approval == Approval::kMissing) field.Required(rule);
  if (approval == Approval::kInvalid) {
    field.Invalid(crd.metadata().annotations().at(kApprovalAnnotation), rule);
  }
}

void ValidateCrdUpdate(const Crd& crd, const Crd& old, const Field& spec) {
  const CrdNames& names = crd.spec().names();
  (spec / "group").Immutable(crd.spec().group(), old.spec().group());
  (spec / "names" / "plural").Immutable(names.plural(), old.spec().names().plural());
  if (!IsEstablished(old)) return;
  (spec / "scope").Immutable(crd.spec().scope(), old.spec().scope());
  (spec / "names" / "kind").Immutable(names.kind(), old.spec().names().kind());
}

}  // namespace

void ValidateCrd(const Crd& crd, const Crd* old, const Field& root) {
  const Field spec = root / "spec";
  if (!(spec / "versions").MaxItems(crd.spec().versions_size(), kMaxCrdVersions)) return;
  ValidateCrdIdentity(crd, root);
  ValidateCrdVersions(crd, spec);
  // Only a definition that was made as v1beta1 can keep unknown fields everywhere.
  const bool preserves = crd.spec().preserve_unknown_fields();
  const bool legacy = preserves && old != nullptr && old->spec().preserve_unknown_fields();
  if (preserves && !legacy) {
    (spec / "preserveUnknownFields")
        .Invalid(true,
                 "cannot set to true, set x-kubernetes-preserve-unknown-fields to true in "
                 "spec.versions[*].schema instead");
  }
  const Value stored = StoredCrdSpec(crd);
  VersionPartsChecker(stored, /*structural=*/!legacy).CheckAll(spec);
  ValidateConversion(crd.spec().conversion(), spec / "conversion");
  ValidateCrdStatus(crd, old, root);
  ValidateStoredVersions(crd, root / "status" / "storedVersions");
  ValidateApproval(crd, old, root);
  if (old != nullptr) ValidateCrdUpdate(crd, *old, spec);
}

void ValidateCrdStatus(const Crd& crd, const Crd* /*old*/, const Field& root) {
  ValidateCrdNames(crd.status().accepted_names(), root / "status" / "acceptedNames");
}

}  // namespace keelson::crd
