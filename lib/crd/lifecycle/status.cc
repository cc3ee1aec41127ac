// SPDX-License-Identifier: Apache-2.0
#include "crd/lifecycle/status.h"

#include <algorithm>

#include "base/strings.h"
#include "crd/serving/conversion_webhook.h"
#include "keelson/meta/time.h"

namespace keelson::crd {
namespace {

void ReleaseName(const std::string& name, std::multiset<std::string>& held) {
  if (const auto found = held.find(name); found != held.end()) held.erase(found);
}

void SetApprovalCondition(Crd& crd, absl::Time now) {
  CrdVerdict verdict{"KubernetesAPIApprovalPolicyConformant", false};
  switch (ApprovalOf(crd)) {
    case Approval::kNotNeeded:
      return;
    case Approval::kGiven:
      verdict.holds = true;
      verdict.reason = "ApprovedAnnotation";
      break;
    case Approval::kBypassed:
      verdict.reason = "UnapprovedAnnotation";
      break;
    case Approval::kMissing:
      verdict.reason = "MissingAnnotation";
      break;
    case Approval::kInvalid:
      verdict.reason = "InvalidAnnotation";
      break;
  }
  verdict.message = Cat("going by the annotation ", kApprovalAnnotation);
  SetCrdCondition(crd, verdict, now);
}

CrdVerdict Establishment(const Crd& crd, bool names_accepted) {
  if (!names_accepted) return {"Established", false, "NotAccepted", "not all names are accepted"};
  if (const absl::Status fault = CheckConversionAuthorities(crd); !fault.ok()) {
    return {"Established", false, "InvalidCABundle",
            Cat("the caBundle of its conversion webhook is invalid: ", fault.message())};
  }
  return {"Established", true, "InitialNamesAccepted", "the initial names have been accepted"};
}

}  // namespace

void GroupNames::Hold(const CrdNames& names) {
  resources_.insert({names.plural(), names.singular()});
  resources_.insert(names.short_names().begin(), names.short_names().end());
  kinds_.insert({names.kind(), names.list_kind()});
}

void GroupNames::Release(const CrdNames& names) {
  ReleaseName(names.plural(), resources_);
  ReleaseName(names.singular(), resources_);
  for (const std::string& name : names.short_names()) ReleaseName(name, resources_);
  ReleaseName(names.kind(), kinds_);
  ReleaseName(names.list_kind(), kinds_);
}

void GroupNames::Accept(Crd& crd, absl::Time now) const {
  const CrdNames& wanted = crd.spec().names();
  CrdNames& accepted = *crd.mutable_status()->mutable_accepted_names();
  CrdVerdict verdict{"NamesAccepted", true, "NoConflicts", "no conflicts found"};
  const auto is_free = [&](const std::string& name, const auto& held, const char* reason) {
    if (!held.contains(name)) return true;
    verdict = {"NamesAccepted", false, reason, Cat(Quote(name), " is already in use")};
    return false;
  };
  const auto claim = [&](const std::string& name, std::string* slot, const auto& held,
                         const char* reason) {
    if (name != *slot && is_free(name, held, reason)) *slot = name;
  };
  claim(wanted.plural(), accepted.mutable_plural(), resources_, "PluralConflict");
  claim(wanted.singular(), accepted.mutable_singular(), resources_, "SingularConflict");
  if (!rules::Same(wanted.short_names(), accepted.short_names()) &&
      std::ranges::all_of(wanted.short_names(), [&](const std::string& name) {
        return is_free(name, resources_, "ShortNamesConflict");
      })) {
    *accepted.mutable_short_names() = wanted.short_names();
  }
  claim(wanted.kind(), accepted.mutable_kind(), kinds_, "KindConflict");
  claim(wanted.list_kind(), accepted.mutable_list_kind(), kinds_, "ListKindConflict");
  *accepted.mutable_categories() = wanted.categories();

  SetApprovalCondition(crd, now);
  SetCrdCondition(crd, verdict, now);
  if (IsEstablished(crd)) return;
  SetCrdCondition(crd, Establishment(crd, verdict.holds), now);
}

void SetCrdCondition(Crd& crd, const CrdVerdict& verdict, absl::Time now) {
  auto& conditions = *crd.mutable_status()->mutable_conditions();
  const auto found = std::find_if(conditions.begin(), conditions.end(),
                                  [&](const auto& other) { return other.type() == verdict.type; });
  CrdCondition& condition = found != conditions.end() ? *found : *conditions.Add();
  const char* status = verdict.holds ? "True" : "False";
  // Another server on the same storage has words of its own, and the two must not take turns.
  if (condition.status() == status && condition.reason() == verdict.reason) return;
  if (condition.status() != status) *condition.mutable_last_transition_time() = MakeTime(now);
  condition.set_type(verdict.type);
  condition.set_status(status);
  condition.set_reason(verdict.reason);
  condition.set_message(verdict.message);
}

}  // namespace keelson::crd
