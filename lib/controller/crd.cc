// SPDX-License-Identifier: Apache-2.0
#include "keelson/controller/crd.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_split.h"
#include "base/retry_pauses.h"
#include "base/strings.h"
#include "keelson/client/api.h"
#include "keelson/runtime/schema.h"
#include "keelson/runtime/type_check.h"

namespace keelson {
namespace {

Kind DefinitionKind() {
  return {.gvk = {"apiextensions.k8s.io", "v1", "CustomResourceDefinition"},
          .plural = "customresourcedefinitions",
          .namespaced = false};
}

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

absl::StatusOr<std::string> ColumnType(const PrinterColumn& column, const Schema& root) {
  if (!column.type.empty()) return column.type;
  if (column.path.find_first_of("[*\\") != std::string::npos) return "string";
  const Schema* field = &root;
  for (const absl::string_view name : absl::StrSplit(column.path, '.', absl::SkipEmpty())) {
    if (field->type == Schema::Type::kAny) break;
    const auto found = field->properties.find(ToStd(name));
    field = found != field->properties.end() ? found->second.schema : field->additional;
    if (field == nullptr) {
      return absl::InvalidArgumentError(Cat("the column ", Quote(column.name), " shows ",
                                            Quote(column.path), ", which is no field"));
    }
  }
  if (field->type == Schema::Type::kInteger) return "integer";
  if (field->type == Schema::Type::kNumber) return "number";
  if (field->type == Schema::Type::kBoolean) return "boolean";
  return field->format == "date-time" ? "date" : "string";
}

absl::StatusOr<Value> DefinitionVersion(const Kind& kind, const CrdOptions& options) {
  const google::protobuf::Descriptor& message = *kind.prototype->GetDescriptor();
  const Schema& schema = SchemaOf(message);
  Value version = Value::Map{{"name", kind.gvk.version}, {"served", true}, {"storage", true}};
  version.Ensure("schema").Ensure("openAPIV3Schema") = StructuralSchemaOf(message);
  if (options.status_subresource) {
    if (!schema.properties.contains("status")) {
      return absl::InvalidArgumentError(Cat(kind.gvk.kind, " has no status to be a subresource"));
    }
    version.Ensure("subresources").Ensure("status") = Value::Map();
  }

  // A server adds the age only when there is no other column.
  std::vector<PrinterColumn> columns = options.columns;
  if (!columns.empty() && std::ranges::count(columns, "Age", &PrinterColumn::name) == 0) {
    columns.push_back({.name = "Age", .path = ".metadata.creationTimestamp"});
  }
  for (const PrinterColumn& column : columns) {
    KEELSON_ASSIGN_OR_RETURN(const std::string type, ColumnType(column, schema));
    Value printed = Value::Map{{"name", column.name}, {"jsonPath", column.path}, {"type", type}};
    if (!column.description.empty()) printed.Ensure("description") = column.description;
    if (column.priority != 0) printed.Ensure("priority") = column.priority;
    version.Ensure("additionalPrinterColumns").mutable_array().push_back(std::move(printed));
  }
  return version;
}

// Whether the server answers for the objects of `crd`, which is as the server has it.
absl::StatusOr<bool> IsServed(const Context& ctx, const Client& client, const Unstructured& crd) {
  const auto refuse = [&](std::string_view why) {
    return absl::FailedPreconditionError(Cat(crd.metadata().name(), " cannot be served: ", why));
  };
  if (crd.metadata().has_deletion_timestamp()) return refuse("it is being deleted");
  bool established = false;
  for (const Value& condition : crd["status"]["conditions"].as_array()) {
    const std::string& type = condition["type"].as_string();
    const std::string& status = condition["status"].as_string();
    if (type == "NamesAccepted" && status == "False")
      return refuse(condition["message"].as_string());
    established = established || (type == "Established" && status == "True");
  }
  if (!established) return false;

  const Value& spec = crd["spec"];
  for (const Value& version : spec["versions"].as_array()) {
    if (!version["served"].as_bool()) continue;
    const Kind kind{.gvk = {spec["group"].as_string(), version["name"].as_string(),
                            spec["names"]["kind"].as_string()},
                    .plural = spec["names"]["plural"].as_string(),
                    .namespaced = spec["scope"].as_string() == "Namespaced"};
    const absl::Status listed = ObjectApi(client, kind).ListPage(ctx, {.page_size = 1}).status();
    if (IsNotFound(listed)) return false;
    // Whoever installs a definition need not be allowed to read its objects.
    if (!IsForbidden(listed)) KEELSON_RETURN_IF_ERROR(listed);
  }
  return true;
}

}  // namespace

absl::StatusOr<Unstructured> MakeCrd(const Kind& kind, const CrdOptions& options) {
  if (kind.prototype == nullptr) {
    return absl::InvalidArgumentError(Cat(Quote(kind.gvk.kind), " has no message to describe"));
  }
  if (kind.gvk.group.empty() || kind.gvk.version.empty() || kind.plural.empty() ||
      kind.New().mutable_metadata() == nullptr) {
    return absl::InvalidArgumentError(Cat(
        kind.prototype->GetTypeName(),
        " needs a field `metadata`, and a (keelson.api.kind) with a group, version and plural"));
  }
  KEELSON_RETURN_IF_ERROR(CheckType(*kind.prototype->GetDescriptor()));
  KEELSON_ASSIGN_OR_RETURN(Value version, DefinitionVersion(kind, options));
  Unstructured crd(DefinitionKind().gvk);
  crd.mutable_metadata()->set_name(Cat(kind.plural, ".", kind.gvk.group));
  Value& spec = crd.mutable_content().Ensure("spec");
  spec = Value::Map{{"group", kind.gvk.group},
                    {"names", DefinitionNames(kind)},
                    {"scope", kind.namespaced ? "Namespaced" : "Cluster"}};
  spec.Ensure("versions").mutable_array().push_back(std::move(version));
  return crd;
}

absl::Status InstallCrd(const Context& ctx, const Client& client, const Unstructured& crd) {
  const Context bounded = ctx.WithTimeout(client.options().timeout);
  const std::string& name = crd.metadata().name();
  const Api<Unstructured> definitions(client, DefinitionKind());
  KEELSON_ASSIGN_OR_RETURN(Unstructured stored, definitions.Apply(bounded, crd, {.force = true}));
  for (RetryPauses pauses({absl::Milliseconds(1), absl::Seconds(1)});;) {
    KEELSON_ASSIGN_OR_RETURN(const bool served, IsServed(bounded, client, stored));
    if (served) return absl::OkStatus();
    if (const absl::Status ended = pauses.Sleep(bounded); !ended.ok()) {
      return {ended.code(), Cat(name, " is not served yet: ", ended.message())};
    }
    KEELSON_ASSIGN_OR_RETURN(stored, definitions.Get(bounded, name));
  }
}

}  // namespace keelson
