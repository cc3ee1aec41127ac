// SPDX-License-Identifier: Apache-2.0
#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "api/batch/batch.h"
#include "api/core/pod_spec.h"

namespace keelson::rules {
namespace {

using batch::v1::JobSpec;

constexpr int kMaxPolicyItems = 20;
constexpr int kMaxExitCodes = 255;
constexpr std::size_t kMaxSucceededIndexesSize = std::size_t{64} * 1024;
// These bound the lists of indexes in a job's status.
constexpr int kMaxTrackedIndexes = 100'000;
constexpr int kMaxTrackedIndexesOfLargeJob = 10'000;

void ValidateAtMost(std::int32_t value, std::int32_t max, const Field& field) {
  if (value > max) field.Invalid(value, Cat("must be less than or equal to ", max));
}

void ValidateIndexedLimits(const JobSpec& spec, const Field& field) {
  const Field max_failed = field / "maxFailedIndexes";
  if (spec.has_completions()) {
    if (spec.has_max_failed_indexes()) {
      ValidateAtMost(spec.max_failed_indexes(), spec.completions(), max_failed);
    }
  } else {
    (field / "completions").Required("an Indexed job needs it");
  }
  const bool large = spec.completions() > kMaxTrackedIndexes && spec.has_backoff_limit_per_index();
  if (large && !spec.has_max_failed_indexes()) {
    max_failed.Required(Cat("must be set for more than ", kMaxTrackedIndexes, " completions"));
  }
  const int limit = large ? kMaxTrackedIndexesOfLargeJob : kMaxTrackedIndexes;
  ValidateAtMost(spec.parallelism(), limit, field / "parallelism");
  ValidateAtMost(spec.max_failed_indexes(), limit, max_failed);
}

void ValidateCompletionMode(const JobSpec& spec, const Field& field) {
  if (spec.has_max_failed_indexes() && !spec.has_backoff_limit_per_index()) {
    (field / "backoffLimitPerIndex").Required("`maxFailedIndexes` needs it");
  }
  if (spec.has_completion_mode()) {
    (field / "completionMode").OneOf(spec.completion_mode(), {"Indexed", "NonIndexed"});
  }
  if (IsIndexed(spec)) return ValidateIndexedLimits(spec, field);
  constexpr std::string_view kIndexedOnly = "needs `completionMode` to be Indexed";
  if (spec.has_backoff_limit_per_index()) {
    (field / "backoffLimitPerIndex").Invalid(spec.backoff_limit_per_index(), kIndexedOnly);
  }
  if (spec.has_max_failed_indexes()) {
    (field / "maxFailedIndexes").Invalid(spec.max_failed_indexes(), kIndexedOnly);
  }
  if (spec.has_success_policy()) {
    (field / "successPolicy").Invalid(spec.success_policy(), kIndexedOnly);
  }
}

bool HasContainerNamed(const core::v1::PodSpec& pod, const std::string& name) {
  const auto named = [&](const core::v1::Container& one) { return one.name() == name; };
  return std::any_of(pod.containers().begin(), pod.containers().end(), named) ||
         std::any_of(pod.init_containers().begin(), pod.init_containers().end(), named);
}

void ValidateExitCodes(const batch::v1::PodFailurePolicyOnExitCodesRequirement& codes,
                       const core::v1::PodSpec& pod, const Field& field) {
  if (codes.has_container_name() && !HasContainerNamed(pod, codes.container_name())) {
    (field / "containerName").Invalid(codes.container_name(), "names no container of the template");
  }
  const Field values = field / "values";
  if (codes.values().empty()) values.Invalid(Value(), "needs at least one exit code");
  values.MaxItems(codes.values_size(), kMaxExitCodes);
  absl::flat_hash_set<std::int32_t> seen;
  for (int i = 0; i < codes.values_size(); ++i) {
    const std::int32_t code = codes.values(i);
    if (code == 0 && codes.operator_() == "In") (values / i).Invalid(code, "is no failure");
    if (!seen.insert(code).second) (values / i).Duplicate(code);
  }
  if (!std::is_sorted(codes.values().begin(), codes.values().end())) {
    values.Invalid(Value(), "must be in rising order");
  }
}

void ValidateFailureRule(const batch::v1::PodFailurePolicyRule& rule, const JobSpec& spec,
                         const Field& field) {
  if (rule.action() == "FailIndex" && !spec.has_backoff_limit_per_index()) {
    (field / "action").Invalid(rule.action(), "needs `backoffLimitPerIndex`");
  }
  if (rule.has_on_exit_codes()) {
    ValidateExitCodes(rule.on_exit_codes(), spec.template_().spec(), field / "onExitCodes");
  }
  const Field conditions = field / "onPodConditions";
  conditions.MaxItems(rule.on_pod_conditions_size(), kMaxPolicyItems);
  conditions.Each(rule.on_pod_conditions(), [](const auto& pattern, const Field& item) {
    (item / "type").Name(pattern.type(), CheckQualifiedName);
    (item / "status").OneOf(pattern.status(), {"False", "True", "Unknown"});
  });
  if (rule.has_on_exit_codes() != rule.on_pod_conditions().empty()) {
    field.Invalid(rule, "needs exactly one of `onExitCodes` and `onPodConditions`");
  }
}

void ValidateSuccessRule(const batch::v1::SuccessPolicyRule& rule, std::int32_t completions,
                         const Field& field) {
  if (!rule.has_succeeded_count() && !rule.has_succeeded_indexes()) {
    field.Required("needs `succeededCount` or `succeededIndexes`");
  }
  std::int64_t available = completions;
  if (rule.has_succeeded_indexes()) {
    const Field indexes = field / "succeededIndexes";
    indexes.MaxLength(rule.succeeded_indexes(), kMaxSucceededIndexesSize);
    available = 0;
    if (const auto ranges = ParseIndexes(rule.succeeded_indexes(), completions, indexes)) {
      for (const IndexRange& range : *ranges) available += range.last - range.first + 1;
    }
  }
  if (rule.has_succeeded_count()) {
    (field / "succeededCount").Between(rule.succeeded_count(), 0, available);
  }
}

void ValidateJobPolicies(const JobSpec& spec, const Field& field) {
  const Field failure = field / "podFailurePolicy" / "rules";
  if (failure.MaxItems(spec.pod_failure_policy().rules_size(), kMaxPolicyItems)) {
    failure.Each(spec.pod_failure_policy().rules(), [&](const auto& rule, const Field& item) {
      ValidateFailureRule(rule, spec, item);
    });
  }
  if (spec.has_success_policy() && IsIndexed(spec)) {
    const Field success = field / "successPolicy" / "rules";
    if (spec.success_policy().rules().empty()) success.Required();
    success.MaxItems(spec.success_policy().rules_size(), kMaxPolicyItems);
    success.Each(spec.success_policy().rules(), [&](const auto& rule, const Field& item) {
      ValidateSuccessRule(rule, spec.completions(), item);
    });
  }
  if (!spec.has_pod_replacement_policy()) return;
  const Field replacement = field / "podReplacementPolicy";
  if (spec.has_pod_failure_policy()) {
    replacement.OneOf(spec.pod_replacement_policy(), {"Failed"});
  } else {
    replacement.OneOf(spec.pod_replacement_policy(), {"Failed", "TerminatingOrFailed"});
  }
}

void ValidateJobManager(std::string_view name, const Field& field) {
  if (!field.Present(name)) return;
  field.MaxLength(name, 63);
  const std::size_t slash = name.find('/');
  const std::string_view path = slash == std::string_view::npos ? "" : name.substr(slash + 1);
  const auto fits_path = [](char c) {
    return absl::ascii_isalnum(c) ||
           std::string_view("/-._~%!$&'()*+,;=:").find(c) != std::string_view::npos;
  };
  if (path.empty() || !std::ranges::all_of(path, fits_path) ||
      !CheckDnsSubdomain(name.substr(0, slash)).empty()) {
    field.Invalid(name, "must be a domain and a path, such as example.com/controller");
  }
}

void ValidateJobRestartPolicy(const JobSpec& spec, const Field& field) {
  const std::string& policy = spec.template_().spec().restart_policy();
  if (policy == "Always") return field.Required("must be OnFailure or Never");
  if (field.OneOf(policy, {"OnFailure", "Never"}) && spec.has_pod_failure_policy() &&
      policy != "Never") {
    field.Invalid(policy, "must be Never when there is a `podFailurePolicy`");
  }
}

}  // namespace

bool IsIndexed(const JobSpec& spec) { return spec.completion_mode() == "Indexed"; }

bool HasUnwieldyIndexes(const JobSpec& spec) {
  return IsIndexed(spec) && spec.completions() > kMaxTrackedIndexes &&
         spec.parallelism() > kMaxTrackedIndexesOfLargeJob;
}

std::optional<std::vector<IndexRange>> ParseIndexes(std::string_view text, std::int32_t completions,
                                                    const Field& field) {
  std::vector<IndexRange> ranges;
  if (text.empty()) return ranges;
  for (const absl::string_view item : absl::StrSplit(ToAbsl(text), ',')) {
    const std::size_t dash = item.find('-');
    const bool single = dash == absl::string_view::npos;
    IndexRange range{};
    if (std::any_of(item.begin(), item.end(), absl::ascii_isspace) ||
        !absl::SimpleAtoi(item.substr(0, dash), &range.first) ||
        !absl::SimpleAtoi(single ? item : item.substr(dash + 1), &range.last) ||
        (!single && range.last <= range.first) || range.last >= completions ||
        (!ranges.empty() && range.first <= ranges.back().last)) {
      field.Invalid(text, Cat("must list rising indexes below ", completions, ", as in 1,3-5"));
      return std::nullopt;
    }
    ranges.push_back(range);
  }
  return ranges;
}

void ValidateJobSpec(const JobSpec& spec, const Field& field) {
  ValidateCompletionMode(spec, field);
  ValidateJobPolicies(spec, field);
  if (spec.has_managed_by()) ValidateJobManager(spec.managed_by(), field / "managedBy");
  ValidatePodTemplate(spec.template_(), field / "template");
  ValidateJobRestartPolicy(spec, field / "template" / "spec" / "restartPolicy");
}

}  // namespace keelson::rules
