// SPDX-License-Identifier: Apache-2.0
//
// What containers and whole pods request, are limited to, and claim.
#include <set>
#include <utility>

#include "base/strings.h"
#include "keelson/api/core/pod.h"
#include "keelson/rules/name_set.h"
#include "resources/core/amounts.h"
#include "resources/core/pod/topics.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using ResourceNameRule = void (*)(std::string_view name, const Field& field);

void ValidatePodResourceName(std::string_view name, const Field& field) {
  if (!field.Name(name, CheckQualifiedName) || api::IsPodLevelResource(name)) return;
  if (name.find('/') == std::string::npos &&
      !IsAnyOf(name, {"ephemeral-storage", "storage", "pods"})) {
    field.Invalid(name, "must be a standard resource type or fully qualified");
  } else {
    field.NotSupported(name, {"cpu", "hugepages-", "memory"});
  }
}

void ValidateAmounts(const QuantityMap& amounts, ResourceNameRule name_rule,
                     const PodExcuses& excuses, const Field& field) {
  for (const auto& [name, message] : amounts) {
    const Field at = field.Key(name);
    name_rule(name, at);
    ValidateResourceAmount(name, message, at);
    if (api::IsHugePages(name) && !excuses.partial_pages &&
        !IsWholePages(name, AmountOf(message))) {
      at.Invalid(message, Cat(AmountOf(message).ToString(), " is not positive integer multiple of ",
                              Abbreviate(name)));
    }
  }
}

void ValidateRequirements(const QuantityMap& limits, const QuantityMap& requests,
                          ResourceNameRule name_rule, const PodExcuses& excuses,
                          const Field& field) {
  ValidateAmounts(limits, name_rule, excuses, field / "limits");
  ValidateAmounts(requests, name_rule, excuses, field / "requests");
  for (const auto& [name, request] : requests) {
    const bool exact = !CanOvercommit(name);
    const auto limit = limits.find(name);
    if (limit == limits.end()) {
      if (exact) (field / "limits").Required("Limit must be set for non overcommitable resources");
    } else if (const auto order = AmountOf(request) <=> AmountOf(limit->second);
               exact ? std::is_neq(order) : std::is_gt(order)) {
      (field / "requests")
          .Invalid(request, Cat(exact ? "must be equal to " : "must be less than or equal to ",
                                name, " limit of ", AmountOf(limit->second).ToString()));
    }
  }
  bool pages = false;
  bool cpu_or_memory = false;
  for (const QuantityMap* amounts : {&limits, &requests}) {
    for (const auto& entry : *amounts) {
      pages = pages || api::IsHugePages(entry.first);
      cpu_or_memory = cpu_or_memory || IsAnyOf(entry.first, {"cpu", "memory"});
    }
  }
  if (pages && !cpu_or_memory) field.Forbidden("HugePages require cpu or memory");
}

// A container uses a claim as a whole, or some of its requests, each once.
void ValidateClaimUses(const List<core::v1::ResourceClaim>& uses, const PodClaims& pod_claims,
                       const Field& field) {
  rules::NameSet used;
  std::set<std::pair<std::string_view, std::string_view>> parts;
  field.Each(uses, [&](const core::v1::ResourceClaim& use, const Field& at) {
    if (!at.Present(use.name())) return;
    const bool first = used.Insert(use.name());
    if (parts.contains({use.name(), ""})) {
      at.Duplicate(use.name());
    } else {
      if (!use.request().empty()) (at / "request").Name(use.request(), CheckDnsLabel);
      const bool added = parts.emplace(use.name(), use.request()).second;
      if (!added || (use.request().empty() && !first)) at.Duplicate(use.name());
    }
    pod_claims.ValidateHas(use.name(), at);
  });
}

void ValidatePodClaims(const List<core::v1::PodResourceClaim>& claims, const Field& field) {
  rules::NameSet names;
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
      at.Invalid(
          claim,
          claim.has_resource_claim_name()
              ? "at most one of `resourceClaimName` or `resourceClaimTemplateName` may be specified"
              : "must specify one of: `resourceClaimName`, `resourceClaimTemplateName`");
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
                    std::string_view bound, const Field& field) {
  const auto found = amounts.find(name);
  if (found == amounts.end() || AmountOf(found->second) >= needed) return;
  (field / bound)
      .Key(name)
      .Invalid(found->second, Cat("must be greater than or equal to aggregate container ", bound,
                                  " of ", needed.ToString()));
}

void ValidatePodLevelResources(const core::v1::PodSpec& spec, const PodExcuses& excuses,
                               const Field& field) {
  if (spec.os().name() == "windows") return field.Forbidden("may not be set for a windows pod");
  const QuantityMap& limits = spec.resources().limits();
  const QuantityMap& requests = spec.resources().requests();
  if (!spec.resources().claims().empty() ||
      WasGivenEmpty(spec.resources(), core::v1::ResourceRequirements::kClaimsFieldNumber)) {
    (field / "claims").Forbidden("claims may not be set for Resources at pod-level");
  }
  ValidateClaimUses(spec.resources().claims(), PodClaims(spec), field / "claims");
  ValidateRequirements(limits, requests, ValidatePodResourceName, excuses, field);
  for (const auto& [name, needed] : api::PeakOfContainers(spec, api::Bound::kRequests)) {
    ValidateCovers(requests, name, needed, "requests", field);
  }
  for (const auto& [name, needed] : api::PeakOfContainers(spec, api::Bound::kLimits)) {
    if (api::IsHugePages(name)) ValidateCovers(limits, name, needed, "limits", field);
  }
  (field / "containers").Each(spec.containers(), [&](const auto& container, const Field& at) {
    for (const auto& [name, own] : container.resources().limits()) {
      const auto pod = limits.find(name);
      if (pod == limits.end() || AmountOf(own) <= AmountOf(pod->second)) continue;
      (at.Key(name) / "limits")
          .Invalid(own, Cat("must be less than or equal to pod limits of ",
                            AmountOf(pod->second).ToString()));
    }
  });
}

}  // namespace

bool IsWholePages(std::string_view name, const Quantity& amount) {
  const absl::StatusOr<Quantity> page = Quantity::Parse(name.substr(name.find('-') + 1));
  return page.ok() && page->sign() > 0 && page->is_integer() && amount.Value() % page->Value() == 0;
}

PodClaims::PodClaims(const core::v1::PodSpec& spec) {
  constexpr std::size_t kMaxListed = 256;
  for (const auto& claim : spec.resource_claims()) {
    if (claim.name().empty() || !names_.Insert(claim.name()) || listed_.size() > kMaxListed)
      continue;
    Append(listed_, listed_.empty() ? ": " : ", ", Abbreviate(claim.name()));
  }
}

void PodClaims::ValidateHas(const std::string& name, const Field& field) const {
  if (names_.Contains(name)) return;
  field.errors().Add({FieldError::Type::kNotFound, field.path().ToString(),
                      Cat("Not found: ", Quote(Abbreviate(name)),
                          ": must be one of the names in pod.spec.resourceClaims",
                          listed_.empty() ? " which is empty" : listed_)});
}

void ValidateContainerResources(const core::v1::ResourceRequirements& resources,
                                const PodClaims& pod_claims, const PodExcuses& excuses,
                                const Field& field) {
  ValidateRequirements(resources.limits(), resources.requests(), ValidateContainerResourceName,
                       excuses, field);
  ValidateClaimUses(resources.claims(), pod_claims, field / "claims");
}

void ValidatePodResources(const core::v1::PodSpec& spec, const PodExcuses& excuses,
                          const Field& field) {
  ValidatePodClaims(spec.resource_claims(), field / "resourceClaims");
  if (spec.has_resources()) ValidatePodLevelResources(spec, excuses, field / "resources");
  if (!spec.overhead().empty()) {
    ValidateRequirements(spec.overhead(), {}, ValidateContainerResourceName, excuses,
                         field / "overhead");
  }
}

}  // namespace keelson::resources
