// SPDX-License-Identifier: Apache-2.0
#include <set>

#include "base/strings.h"
#include "keelson/api/core/v1/quota.pb.h"
#include "keelson/quota/holds.h"
#include "keelson/server/resource.h"
#include "resources/core/amounts.h"
#include "resources/core/core.h"
#include "resources/core/pod/spec.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using ScopeSet = std::set<std::string_view>;
using core::v1::ResourceQuota;

bool IsComputeQuota(std::string_view name) {
  return IsAnyOf(
      name, {"cpu", "memory", "limits.cpu", "limits.memory", "requests.cpu", "requests.memory"});
}

bool IsStandardQuota(std::string_view name) {
  return IsStandardResource(name) && name != "storage";
}

void ValidateQuotaAmounts(const QuantityMap& amounts, const Field& field) {
  for (const auto& [name, amount] : amounts) {
    const Field entry = field.Key(name);
    ValidateResourceName(name, entry);
    if (name.find('/') == std::string::npos && !IsStandardQuota(name)) {
      entry.Invalid(name, "must be a standard resource for quota");
    }
    ValidateResourceAmount(name, amount, entry);
  }
}

// The scopes that a pod is simply in or not.
bool IsValuelessScope(std::string_view scope) {
  return IsAnyOf(scope, {"BestEffort", "NotBestEffort", "Terminating", "NotTerminating",
                         "CrossNamespacePodAffinity"});
}

bool IsKnownScope(std::string_view scope) {
  return IsValuelessScope(scope) || IsAnyOf(scope, {"PriorityClass", "VolumeAttributesClass"});
}

bool ScopeCovers(std::string_view scope, std::string_view resource) {
  if (scope == "VolumeAttributesClass") {
    return IsAnyOf(resource, {"persistentvolumeclaims", "requests.storage"});
  }
  return resource == "pods" || (scope != "BestEffort" && IsComputeQuota(resource));
}

void ValidateScopesTogether(const ScopeSet& scopes, const QuantityMap& hard, const Field& field) {
  for (const std::string_view scope : scopes) {
    if (!IsKnownScope(scope)) continue;
    for (const auto& [resource, amount] : hard) {
      if (IsStandardQuota(resource) && !ScopeCovers(scope, resource)) {
        field.Invalid(scope,
                      Cat("unsupported scope applied to resource ", Quote(Abbreviate(resource))));
      }
    }
    if (scopes.contains(Cat("Not", scope)))
      field.Invalid(scope, Cat("conflicting scopes: ", scope, " and Not", scope));
  }
}

void ValidateScopeRequirement(const core::v1::ScopedResourceSelectorRequirement& requirement,
                              const Field& field) {
  const std::string& scope = requirement.scope_name();
  const std::string& op = requirement.operator_();
  if (!IsKnownScope(scope)) (field / "scopeName").Invalid(scope, "unsupported scope");
  if (IsValuelessScope(scope) && op != "Exists") {
    (field / "operator").Invalid(op, Cat("must be 'Exists' when scope is ", scope));
  }
  if (IsAnyOf(op, {"In", "NotIn"})) {
    if (requirement.values().empty())
      (field / "values")
          .Required(
              "must be at least one value when `operator` is 'In' or 'NotIn' for scope selector");
  } else if (!IsAnyOf(op, {"Exists", "DoesNotExist"})) {
    (field / "operator").Invalid(op, "not a valid selector operator");
  } else if (!requirement.values().empty()) {
    (field / "values")
        .Invalid(
            ShownValue(requirement.values()),
            "must be no value when `operator` is 'Exist' or 'DoesNotExist' for scope selector");
  }
}

void ValidateQuota(const core::v1::ResourceQuota& quota, const core::v1::ResourceQuota* old,
                   const Field& root) {
  const core::v1::ResourceQuotaSpec& spec = quota.spec();
  const Field field = root / "spec";
  ValidateQuotaAmounts(spec.hard(), field / "hard");

  const ScopeSet scopes(spec.scopes().begin(), spec.scopes().end());
  for (const std::string_view scope : scopes) {
    if (!IsKnownScope(scope)) (field / "scopes").Invalid(scope, "unsupported scope");
  }
  ValidateScopesTogether(scopes, spec.hard(), field / "scopes");
  if (old != nullptr &&
      scopes != ScopeSet(old->spec().scopes().begin(), old->spec().scopes().end())) {
    (field / "scopes").Invalid(ShownValue(spec.scopes()), "field is immutable");
  }

  const Field expressions = field / "scopeSelector" / "matchExpressions";
  ScopeSet selected;
  for (const auto& requirement : spec.scope_selector().match_expressions()) {
    ValidateScopeRequirement(requirement, expressions);
    selected.insert(requirement.scope_name());
  }
  ValidateScopesTogether(selected, spec.hard(), expressions);
}

void ValidateQuotaStatus(const core::v1::ResourceQuota& quota, const core::v1::ResourceQuota*,
                         const Field& root) {
  ValidateQuotaAmounts(quota.status().hard(), root / "status" / "hard");
  ValidateQuotaAmounts(quota.status().used(), root / "status" / "used");
}

// "cpu: 1/4, pods: 0/10", of the limits or of all the rest.
std::string FormatQuotaUse(const core::v1::ResourceQuotaStatus& status, bool limits) {
  std::set<std::string> names;
  for (const auto& [name, amount] : status.hard()) {
    if (name.starts_with("limits.") == limits) names.insert(name);
  }
  std::string text;
  for (const std::string& name : names) {
    const auto used = status.used().find(name);
    Append(text, text.empty() ? "" : ", ", name, ": ",
           used == status.used().end() ? "0" : AmountOf(used->second).ToString(), "/",
           AmountOf(status.hard().at(name)).ToString());
  }
  return text;
}

void KeepQuotaHolds(ResourceQuota& sent, const ResourceQuota* old) {
  quota::CopyHolds(old != nullptr ? old->metadata() : ObjectMeta::default_instance(),
                   *sent.mutable_metadata());
}

}  // namespace

ResourceDefinition DefineResourceQuotas() {
  return Resource<ResourceQuota>{
      .style = ResourceStyle::kBuiltin,
      .return_deleted = true,
      .write = {.prepare = KeepQuotaHolds, .validate = ValidateQuota},
      .status = {.validate = ValidateQuotaStatus},
      .table = {NameColumn(),
                {{"Request"},
                 [](const ResourceQuota& q) { return FormatQuotaUse(q.status(), false); }},
                {{"Limit"},
                 [](const ResourceQuota& q) { return FormatQuotaUse(q.status(), true); }},
                AgeColumn()},
  };
}

}  // namespace keelson::resources
