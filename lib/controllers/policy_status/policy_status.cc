// SPDX-License-Identifier: Apache-2.0
#include "keelson/controllers/policy_status.h"

#include <algorithm>
#include <map>
#include <optional>

#include "base/strings.h"
#include "controllers/policy_status/type_check.h"
#include "keelson/api/apiextensions/v1/types.pb.h"
#include "keelson/api/scheme.h"
#include "keelson/cel/schema.h"
#include "keelson/client/api.h"
#include "keelson/client/discovery.h"
#include "keelson/controller/status.h"
#include "keelson/runtime/encoding.h"

namespace keelson {
namespace {

using admissionregistration::v1::ValidatingAdmissionPolicy;
using admissionregistration::v1::ValidatingAdmissionPolicySpec;

constexpr std::size_t kMaxCheckedKinds = 10;

bool NamesOutright(const ValidatingAdmissionPolicySpec& spec, const Kind& kind) {
  const auto has = [](const auto& names, const std::string& name) {
    return std::ranges::find(names, name) != names.end();
  };
  return std::ranges::any_of(spec.match_constraints().resource_rules(), [&](const auto& named) {
    const auto& rule = named.rule_with_operations().rule();
    return has(rule.api_groups(), kind.gvk.group) && has(rule.api_versions(), kind.gvk.version) &&
           has(rule.resources(), kind.plural);
  });
}

// Nothing for a kind that is neither built in nor a CRD's.
absl::StatusOr<std::optional<cel::Type>> FindType(const Context& ctx, const Client& client,
                                                  const Kind& kind) {
  if (const Kind* builtin = BuiltinScheme().Find(kind.gvk)) return cel::TypeOf(*builtin->schema);
  const auto definition = Api<apiextensions::v1::CustomResourceDefinition>(client).Get(
      ctx, Cat(kind.plural, ".", kind.gvk.group));
  if (IsNotFound(definition.status())) return std::nullopt;
  KEELSON_RETURN_IF_ERROR(definition.status());
  for (const auto& version : definition->spec().versions()) {
    if (version.name() != kind.gvk.version) continue;
    std::optional<cel::Type> own =
        cel::TypeOfSchema(ToValue(version.schema())["openAPIV3Schema"], kind.gvk.kind, true);
    if (!own || own->kind() != cel::Type::Kind::kObject) return own;
    // A policy sees all of the metadata, where a CRD's own rules see only the name.
    std::map<std::string, cel::Type> fields;
    for (const auto& [escaped, field] : own->fields()) fields[field.json_name] = field.type;
    fields["metadata"] = cel::TypeOf(SchemaOf(*ObjectMeta::descriptor()));
    return cel::Type::Object(kind.gvk.kind, fields);
  }
  return std::nullopt;
}

absl::StatusOr<Next> ReportTypeChecking(const Client& client, const Context& ctx,
                                        const ValidatingAdmissionPolicy& policy) {
  const std::int64_t generation = policy.metadata().generation();
  if (policy.status().observed_generation() >= generation) return Next::OnChange();
  const ValidatingAdmissionPolicySpec& spec = policy.spec();
  const auto param_kind =
      GroupVersionKind::From(spec.param_kind().api_version(), spec.param_kind().kind());

  KEELSON_ASSIGN_OR_RETURN(const auto served, Discovery(client).Refresh(ctx));
  std::map<GroupVersionKind, cel::Type> objects;
  cel::Type params;
  for (const DiscoveredResource& resource : served) {
    const Kind& kind = resource.kind;
    const bool is_object = objects.size() < kMaxCheckedKinds && NamesOutright(spec, kind);
    if (!is_object && kind.gvk != param_kind) continue;
    KEELSON_ASSIGN_OR_RETURN(const std::optional<cel::Type> type, FindType(ctx, client, kind));
    if (type && is_object) objects.emplace(kind.gvk, *type);
    if (type && kind.gvk == param_kind) params = *type;
  }
  const auto checked = TypeCheckPolicy(spec, objects, params);
  KEELSON_RETURN_IF_ERROR(EditStatus(ctx, client, policy, [&](auto& status) {
    status.set_observed_generation(generation);
    *status.mutable_type_checking() = checked;
  }));
  return Next::OnChange();
}

}  // namespace

void AddPolicyStatusController(Manager& manager, const ControllerOptions& options) {
  manager.Add(Controller<ValidatingAdmissionPolicy>(
      "policy-status", options, std::bind_front(ReportTypeChecking, manager.client())));
}

}  // namespace keelson
