// SPDX-License-Identifier: Apache-2.0
//
// What containers and whole pods request, are limited to, and claim.
#include <set>
#include <utility>

#include "api/core/amounts.h"
#include "api/core/pod_topics.h"

namespace keelson::rules {
namespace {

using ResourceNameRule = void (*)(std::string_view name, const Field& field);

void ValidatePodResourceName(std::string_view name, const Field& field) {
  if (!field.Name(name, CheckQualifiedName) || IsPodLevelResource(name)) return;
  if (name.find('/') == std::string::npos &&
      !IsAnyOf(name, {"ephemeral-storage", "storage", "pods"})) {
    field.Invalid(name, "is not a standard resource, and has no domain");
  } else {
    field.NotSupported(name, {"cpu", "hugepages-", "memory"});
  }
}

bool IsWholePages(std::string_view name, const Quantity& amount) {
  const absl::StatusOr<Quantity> page = Quantity::Parse(name.substr(name.find('-') + 1));
  return page.ok() && page->sign() > 0 && page->is_integer() && amount.Value() % page->Value() == 0;
}

void ValidateAmounts(const QuantityMap& amounts, ResourceNameRule name_rule, const Field& field) {
  for (const auto& [name, message] : amounts) {
    const Field at = field.Key(name);
    name_rule(name, at);
    ValidateResourceAmount(name, message, at);
    if (IsHugePages(name) && !IsWholePages(name, AmountOf(message))) {
      at.Invalid(message, "must be a whole number of pages");
    }
  }
}

void ValidateRequirements(const QuantityMap& limits, const QuantityMap& requests,
                          ResourceNameRule name_rule, const Field& field) {
  ValidateAmounts(limits, name_rule, field / "limits");
  ValidateAmounts(requests, name_rule, field / "requests");
  for (const auto& [name, request] : requests) {
    const bool exact = !CanOvercommit(name);
    const auto limit = limits.find(name);
    if (limit == limits.end()) {
      if (exact) (field / "limits").Required(Cat(name, " cannot be requested without a limit"));
    } else if (const auto order = AmountOf(request) <=> AmountOf(limit->second);
               exact ? std::is_neq(order) : std::is_gt(order)) {
      (field / "requests")
          .Invalid(request, Cat(exact ? "must equal the " : "must not exceed the ", name,
                                " limit of ", AmountOf(limit->second).ToString()));
    }
  }
  bool pages = false;
  bool cpu_or_memory = false;
  for (const QuantityMap* amounts : {&limits, &requests}) {
    for (const auto& entry : *amounts) {
      pages = pages || IsHugePages(entry.first);
      cpu_or_memory = cpu_or_memory || IsAnyOf(entry.first, {"cpu", "memory"});
    }
  }
  if (pages && !cpu_or_memory) field.Forbidden("huge pages need cpu or memory beside them");
}

// A container uses a claim as a whole, or some of its requests, each once.
void ValidateClaimUses(const List<core::v1::ResourceClaim>& uses, const NameSet& pod_claims,
                       const Field& field) {
  NameSet used;
  std::set<std::pair<std::string_view, std::string_view>> parts;
  field.Each(uses, [&](const core::v1::ResourceClaim& use, const Field& at) {
    if (!at.Present(use.name(), "needs a name")) return;
    const bool first = used.Insert(use.name());
    if (parts.contains({use.name(), ""})) {
      at.Duplicate(use.name());
    } else {
      if (!use.request().empty()) (at / "request").Name(use.request(), CheckDnsLabel);
      const bool added = parts.emplace(use.name(), use.request()).second;
      if (!added || (use.request().empty() && !first)) at.Duplicate(use.name());
    }
    if (!pod_claims.Contains(use.name())) at.NotFound(use.name());
  });
}

void ValidatePodClaims(const List<core::v1::PodResourceClaim>& claims, const Field& field) {
  NameSet names;
  field.Each(claims, [&](const core::v1::PodResourceClaim& claim, const Field& at) {
    const Field name = at / "name";
    if (name.Present(claim.name())) {
      if (names.Insert(claim.name())) {
        name.Name(claim.name(), CheckDnsLabel);
      } else {
        name.Duplicate(claim.name());
      }
    }
    if (claim.has_resource_claim_name() == claim.has_resource_claim_template_name()) {
      at.Invalid(claim, "needs exactly one of resourceClaimName and resourceClaimTemplateName");
    }
    if (claim.has_resource_claim_name()) {
      (at / "resourceClaimName").Name(claim.resource_claim_name(), CheckDnsSubdomain);
    }
    if (claim.has_resource_claim_template_name()) {
      (at / "resourceClaimTemplateName")
          .Name(claim.resource_claim_template_name(), CheckDnsSubdomain);
    }
  });
}

void ValidateCovers(const QuantityMap& amounts, const std::string& name, const Quantity& needed,
                    const Field& field) {
  const auto found = amounts.find(name);
  if (found == amounts.end() || AmountOf(found->second) >= needed) return;
  field.Key(name).Invalid(found->second, Cat("is less than the containers' ", needed.ToString()));
}

void ValidatePodLevelResources(const core::v1::PodSpec& spec, const Field& field) {
  if (spec.os().name() == "windows") return field.Forbidden("a Windows pod cannot have these");
  const QuantityMap& limits = spec.resources().limits();
  const QuantityMap& requests = spec.resources().requests();
  if (!spec.resources().claims().empty())
    (field / "claims").Forbidden("only containers use claims");
  ValidateClaimUses(spec.resources().claims(), ClaimNames(spec), field / "claims");
  ValidateRequirements(limits, requests, ValidatePodResourceName, field);
  for (const auto& [name, needed] : PeakOfContainers(spec, Bound::kRequests)) {
    ValidateCovers(requests, name, needed, field / "requests");
  }
  for (const auto& [name, needed] : PeakOfContainers(spec, Bound::kLimits)) {
    if (IsHugePages(name)) ValidateCovers(limits, name, needed, field / "limits");
  }
  (field / "containers").Each(spec.containers(), [&](const auto& container, const Field& at) {
    for (const auto& [name, own] : container.resources().limits()) {
      const auto pod = limits.find(name);
      if (pod == limits.end() || AmountOf(own) <= AmountOf(pod->second)) continue;
      (at.Key(name) / "limits").Invalid(own, "must not exceed the pod's limit");
    }
  });
}

}  // namespace

NameSet ClaimNames(const core::v1::PodSpec& spec) {
  NameSet names;
  for (const auto& claim : spec.resource_claims()) names.Insert(claim.name());
  return names;
}

void ValidateContainerResources(const core::v1::ResourceRequirements& resources,
                                const NameSet& pod_claims, const Field& field) {
  ValidateRequirements(resources.limits(), resources.requests(), ValidateContainerResourceName,
                       field);
  ValidateClaimUses(resources.claims(), pod_claims, field / "claims");
}

void ValidatePodResources(const core::v1::PodSpec& spec, const Field& field) {
  ValidatePodClaims(spec.resource_claims(), field / "resourceClaims");
  if (spec.has_resources()) ValidatePodLevelResources(spec, field / "resources");
  if (!spec.overhead().empty()) {
    ValidateRequirements(spec.overhead(), {}, ValidateContainerResourceName, field / "overhead");
  }
}

}  // namespace keelson::rules
