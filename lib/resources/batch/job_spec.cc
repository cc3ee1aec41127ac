// SPDX-License-Identifier: Apache-2.0
#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "resources/batch/job.h"
#include "resources/core/pod/spec.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using batch::v1::JobSpec;

constexpr int kMaxPolicyItems = 20;
constexpr int kMaxExitCodes = 255;
constexpr std::size_t kMaxSucceededIndexesSize = std::size_t{64} * 1024;
// These bound the lists of indexes in a job's status.
constexpr int kMaxTrackedIndexes = 100'000;
constexpr int kMaxTrackedIndexesOfLargeJob = 10'000;

void ValidateAtMost(std::int32_t value, std::int64_t max, std::string_view why,
                    const Field& field) {
  if (value > max)
    field.Invalid(value, Cat("must be less than or equal to ", max, why.empty() ? "" : " ", why));
}

void ValidateIndexedLimits(const JobSpec& spec, const Field& field) {
  const Field max_failed = field / "maxFailedIndexes";
  if (spec.has_completions()) {
    if (spec.has_max_failed_indexes() && spec.max_failed_indexes() > spec.completions()) {
      max_failed.Invalid(spec.max_failed_indexes(), "must be less than or equal to completions");
    }
  } else {
    (field / "completions").Required("when completion mode is Indexed");
  }
  const bool large = spec.completions() > kMaxTrackedIndexes && spec.has_backoff_limit_per_index();
  if (large && !spec.has_max_failed_indexes()) {
    max_failed.Required(Cat("must be specified when completions is above ", kMaxTrackedIndexes));
  }
  const int limit = large ? kMaxTrackedIndexesOfLargeJob : kMaxTrackedIndexes;
  const std::string_view why =
      large ? "when completions are above 100000 and used with backoff limit per index"
            : "when completion mode is Indexed";
  ValidateAtMost(spec.parallelism(), limit, why, field / "parallelism");
  ValidateAtMost(spec.max_failed_indexes(), limit, large ? why : "", max_failed);
}

void ValidateCompletionMode(const JobSpec& spec, const Field& field) {
  if (spec.has_max_failed_indexes() && !spec.has_backoff_limit_per_index()) {
    (field / "backoffLimitPerIndex").Required("when maxFailedIndexes is specified");
  }

  if (IsIndexed(spec)) return ValidateIndexedLimits(spec, field);
  constexpr std::string_view kIndexedOnly = "requires indexed completion mode";
  if (spec.has_success_policy()) {
    (field / "successPolicy").Invalid(spec.success_policy(), kIndexedOnly);
  }
  if (spec.has_completion_mode() &&
      !(field / "completionMode").OneOf(spec.completion_mode(), {"NonIndexed", "Indexed"})) {
    return;
  }
  if (spec.has_backoff_limit_per_index()) {
    (field / "backoffLimitPerIndex").Invalid(spec.backoff_limit_per_index(), kIndexedOnly);
  }
  if (spec.has_max_failed_indexes()) {
    (field / "maxFailedIndexes").Invalid(spec.max_failed_indexes(), kIndexedOnly);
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
    (field / "containerName")
        .Invalid(codes.container_name(),
                 "must be one of the container or initContainer names in the pod template");
  }
  const Field values = field / "values";
  if (codes.values().empty()) values.Invalid(Value::Array(), "at least one value is required");
  values.MaxItems(codes.values_size(), kMaxExitCodes);
  absl::flat_hash_set<std::int32_t> seen;
  for (int i = 0; i < codes.values_size(); ++i) {
    const std::int32_t code = codes.values(i);
    if (code == 0 && codes.operator_() == "In")
      (values / i).Invalid(code, "must not be 0 for the In operator");
    if (!seen.insert(code).second) (values / i).Duplicate(code);
  }
  if (!std::is_sorted(codes.values().begin(), codes.values().end())) {
    values.Invalid(ShownValue(codes.values()), "must be ordered");
  }
}

void ValidateFailureRule(const batch::v1::PodFailurePolicyRule& rule, const JobSpec& spec,
                         const Field& field) {
  if (rule.action() == "FailIndex" && !spec.has_backoff_limit_per_index()) {
    (field / "action").Invalid(rule.action(), "requires the backoffLimitPerIndex to be set");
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
    RefuseWhole(rule.has_on_exit_codes()
                    ? "specifying both OnExitCodes and OnPodConditions is not supported"
                    : "specifying one of OnExitCodes and OnPodConditions is required",
                field);
  }
}

void ValidateSuccessRule(const batch::v1::SuccessPolicyRule& rule, std::int32_t completions,
                         const Field& field) {
  if (!rule.has_succeeded_count() && !rule.has_succeeded_indexes()) {
    field.Required("at least one of succeededCount or succeededIndexes must be specified");
  }
  const Field count = field / "succeededCount";
  count.NonNegative(rule.succeeded_count());
  if (rule.has_succeeded_count()) {
    ValidateAtMost(rule.succeeded_count(), completions, "(the number of specified completions)",
                   count);
  }
  if (rule.has_succeeded_indexes()) {
    const Field indexes = field / "succeededIndexes";
    indexes.MaxLength(rule.succeeded_indexes(), kMaxSucceededIndexesSize);
    std::int64_t available = 0;
    if (const auto ranges = ParseIndexes(rule.succeeded_indexes(), completions, indexes)) {
      for (const IndexRange& range : *ranges) available += range.last - range.first + 1;
    }
    ValidateAtMost(rule.succeeded_count(), available,
                   "(the number of indexes in the specified succeededIndexes field)", count);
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
    if (spec.success_policy().rules().empty()) {
      success.Required("at least one rules must be specified when the successPolicy is specified");
    }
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
  if (path.empty() || slash == 0) {
    return field.Invalid(name, "must be a domain-prefixed path (such as \"acme.io/foo\")");
  }
  field.Name(name.substr(0, slash), CheckDnsSubdomain);
  if (!std::ranges::all_of(path, fits_path)) field.Invalid(path, "Invalid path");
}

void ValidateJobRestartPolicy(const JobSpec& spec, const Field& field) {
  const std::string& policy = spec.template_().spec().restart_policy();
  if (policy == "Always") return field.Required("valid values: \"OnFailure\", \"Never\"");
  if (field.OneOf(policy, {"OnFailure", "Never"}) && spec.has_pod_failure_policy() &&
      policy != "Never") {
    field.Invalid(policy, "only \"Never\" is supported when podFailurePolicy is specified");
  }
}

// Adds the range that `item` spells, or returns what is wrong with it.
std::string AddIndexRange(absl::string_view item, std::int32_t completions,
                          std::vector<IndexRange>& ranges) {
  const std::vector<absl::string_view> ends = absl::StrSplit(item, absl::MaxSplits('-', 2));
  if (ends.size() > 2) {
    return Cat("the fragment ", Quote(Abbreviate(ToStd(item))), " has more than two parts");
  }
  std::int64_t previous = ranges.empty() ? -1 : ranges.back().last;
  IndexRange range{.first = -1, .last = -1};
  for (const absl::string_view end : ends) {
    if (std::any_of(end.begin(), end.end(), absl::ascii_isspace) ||
        !absl::SimpleAtoi(end, &range.last)) {
      return Cat("cannot convert string to integer for index: ", Quote(Abbreviate(ToStd(end))));
    }
    if (range.last >= completions) return Cat("too large index: ", Quote(Abbreviate(ToStd(end))));
    if (range.last <= previous) {
      return Cat("non-increasing order, previous: ", previous, ", current: ", range.last);
    }
    previous = range.last;
    if (range.first < 0) range.first = range.last;
  }
  ranges.push_back(range);
  return "";
}

}  // namespace

void RefuseWhole(std::string_view detail, const Field& field) {
  field.errors().Add(
      {FieldError::Type::kInvalid, field.path().ToString(), Cat("Invalid value: ", detail)});
}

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
    const std::string problem = AddIndexRange(item, completions, ranges);
    if (problem.empty()) continue;
    const std::string_view path = field.path().view();
    field.Invalid(text, Cat("error parsing ", path.substr(path.rfind('.') + 1), ": ", problem));
    return std::nullopt;
  }
  return ranges;
}

void ValidateJobSpec(const JobSpec& spec, const JobSpec* old, const Field& field) {
  ValidateCompletionMode(spec, field);
  ValidateJobPolicies(spec, field);
  if (spec.has_managed_by()) ValidateJobManager(spec.managed_by(), field / "managedBy");
  ValidatePodTemplate(spec.template_(), old != nullptr ? &old->template_() : nullptr,
                      field / "template");
  ValidateJobRestartPolicy(spec, field / "template" / "spec" / "restartPolicy");
}

}  // namespace keelson::resources
