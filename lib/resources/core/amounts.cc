// SPDX-License-Identifier: Apache-2.0
#include "resources/core/amounts.h"

#include "keelson/rules/names.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

bool HasDomain(std::string_view name) { return name.find('/') != std::string_view::npos; }

bool IsComputeName(std::string_view name) {
  return IsAnyOf(name, {"cpu", "memory", "ephemeral-storage"}) || name.starts_with("hugepages-");
}

bool IsCountName(std::string_view name) {
  return IsAnyOf(name, {"pods", "resourcequotas", "services", "replicationcontrollers", "secrets",
                        "configmaps", "persistentvolumeclaims", "services.nodeports",
                        "services.loadbalancers"});
}

}  // namespace

bool IsStandardResource(std::string_view name) {
  return IsComputeName(name) || IsCountName(name) || name.starts_with("requests.hugepages-") ||
         IsAnyOf(name, {"storage", "requests.storage", "requests.cpu", "requests.memory",
                        "requests.ephemeral-storage", "limits.cpu", "limits.memory",
                        "limits.ephemeral-storage"});
}

bool CanOvercommit(std::string_view name) {
  return rules::IsNativeResource(name) && !name.starts_with("hugepages-");
}

void ValidateResourceName(std::string_view name, const Field& field) {
  if (field.Name(name, CheckQualifiedName) && !HasDomain(name) && !IsStandardResource(name)) {
    field.Invalid(name, "must be a standard resource type or fully qualified");
  }
}

void ValidateContainerResourceName(std::string_view name, const Field& field) {
  if (!field.Name(name, CheckQualifiedName)) return;
  if (HasDomain(name)) {
    if (rules::IsNativeResource(name) || rules::IsExtendedResource(name)) return;
    return field.Invalid(name, "doesn't follow extended resource name standard");
  }
  ValidateResourceName(name, field);
  if (!IsComputeName(name)) field.Invalid(name, "must be a standard resource for containers");
}

void ValidateResourceAmount(std::string_view name, const meta::v1::Quantity& amount,
                            const Field& field) {
  field.NonNegative(amount);
  if ((IsCountName(name) || rules::IsExtendedResource(name)) && !AmountOf(amount).is_integer()) {
    field.Invalid(amount, "must be an integer");
  }
}

}  // namespace keelson::resources
