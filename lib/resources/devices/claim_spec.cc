// SPDX-License-Identifier: Apache-2.0
#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "resources/devices/rules.h"
#include "resources/vocabulary.h"

namespace keelson::resources::devices {
namespace {

constexpr int kMaxChoices = 8;

void ValidateDeviceToleration(const dra::DeviceToleration& toleration, const Field& field) {
  if (!toleration.key().empty()) (field / "key").Name(toleration.key(), CheckQualifiedName);
  (field / "operator").OneOf(toleration.operator_(), {"Equal", "Exists"});
  if (toleration.operator_() == "Equal") {
    (field / "value").Name(toleration.value(), CheckLabelValue);
  } else if (toleration.operator_() == "Exists" && !toleration.value().empty()) {
    (field / "value").Invalid(toleration.value(), "must be empty for operator `Exists`");
  }
  if (!toleration.effect().empty()) {
    (field / "effect").OneOf(toleration.effect(), {"NoExecute", "NoSchedule"});
  }
}

// What an exact request and one of several choices have in common.
template <typename Wish>
void ValidateWish(const Wish& wish, cel::Budget& budget, const Field& field) {
  const Field class_name = field / "deviceClassName";
  if (class_name.Present(wish.device_class_name())) {
    class_name.Name(wish.device_class_name(), CheckDnsSubdomain);
  }
  ValidateSelectors(wish.selectors(), budget, field / "selectors");
  (field / "allocationMode").OneOf(wish.allocation_mode(), {"All", "ExactCount"});
  if (wish.allocation_mode() == "All" && wish.count() != 0) {
    (field / "count").Invalid(wish.count(), "must not be specified when allocationMode is 'All'");
  } else if (wish.allocation_mode() == "ExactCount" && wish.count() <= 0) {
    (field / "count").Invalid(wish.count(), "must be greater than zero");
  }
  (field / "tolerations").Each(wish.tolerations(), ValidateDeviceToleration);
}

void ValidateRequest(const dra::DeviceRequest& request, cel::Budget& budget, const Field& field) {
  constexpr std::string_view kOneOf = "exactly one of `exactly` or `firstAvailable` is required";
  if (!request.has_exactly() && request.first_available().empty()) {
    field.Required(kOneOf);
  } else if (request.has_exactly() && !request.first_available().empty()) {
    field.Invalid(Value(), Cat(kOneOf, ", but multiple fields are set"));
  }
  if (request.has_exactly()) ValidateWish(request.exactly(), budget, field / "exactly");
  ValidateNamedList(request.first_available(), kMaxChoices, field / "firstAvailable",
                    [&](const auto& choice, const Field& at) { ValidateWish(choice, budget, at); });
}

void ValidateFullAttributeName(const std::string& name, const Field& field) {
  ValidateAttributeName(name, field);
  if (!name.empty() && name.find('/') == std::string::npos) {
    field.Invalid(name, "must include a domain");
  }
}

void ValidateConstraint(const dra::DeviceConstraint& constraint, const RequestNames& names,
                        const Field& field) {
  names.ValidateAll(constraint.requests(), field / "requests");
  if (constraint.has_match_attribute()) {
    ValidateFullAttributeName(constraint.match_attribute(), field / "matchAttribute");
  } else if (constraint.has_distinct_attribute()) {
    ValidateFullAttributeName(constraint.distinct_attribute(), field / "distinctAttribute");
  } else {
    (field / "matchAttribute").Required();
  }
}

}  // namespace

RequestNames::RequestNames(const dra::DeviceClaim& claim) {
  for (const dra::DeviceRequest& request : claim.requests()) {
    // With a slash, it could pass for another request's choice.
    if (request.name().find('/') != std::string::npos) continue;
    names_.insert(request.name());
    for (const dra::DeviceSubRequest& choice : request.first_available()) {
      names_.insert(Cat(Abbreviate(request.name()), "/", choice.name()));
    }
  }
}

void RequestNames::ValidateOne(const std::string& name, const Field& field) const {
  const bool well_formed = std::ranges::count(name, '/') < 2;
  if (well_formed) {
    for (const absl::string_view part : absl::StrSplit(name, '/')) {
      field.Name(ToStd(part), CheckDnsLabel);
    }
  }
  if (well_formed && names_.contains(name)) return;
  field.Invalid(name,
                "must be the name of a request in the claim or the name of a request and a "
                "subrequest separated by '/'");
}

void RequestNames::ValidateAll(const List<std::string>& names, const Field& field) const {
  absl::flat_hash_set<std::string> seen;
  ValidateList(names, kMaxEntries, field, [&](const std::string& name, const Field& at) {
    ValidateOne(name, at);
    at.Unique(name, seen);
  });
}

void ValidateClaimSpec(const dra::ResourceClaimSpec& spec, const Field& field) {
  const dra::DeviceClaim& claim = spec.devices();
  const Field devices = field / "devices";
  cel::Budget budget;
  ValidateNamedList(claim.requests(), kMaxEntries, devices / "requests",
                    [&](const auto& one, const Field& at) { ValidateRequest(one, budget, at); });
  const RequestNames names(claim);
  ValidateList(claim.constraints(), kMaxEntries, devices / "constraints",
               [&](const auto& one, const Field& at) { ValidateConstraint(one, names, at); });
  ValidateList(claim.config(), kMaxEntries, devices / "config",
               [&](const auto& one, const Field& at) {
                 names.ValidateAll(one.requests(), at / "requests");
                 ValidateConfiguration(one.device_configuration(), at);
               });
}

}  // namespace keelson::resources::devices
