// SPDX-License-Identifier: Apache-2.0
#include "controllers/job/job_facts.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "base/strings.h"
#include "keelson/controller/conditions.h"
#include "keelson/controller/finalizer.h"
#include "keelson/meta/time.h"

namespace keelson::controllers {
namespace {

constexpr char kIndexFailureCount[] = "batch.kubernetes.io/job-index-failure-count";
constexpr char kIndexIgnoredCount[] = "batch.kubernetes.io/job-index-ignored-failure-count";

std::optional<std::int32_t> AnnotatedCount(const core::v1::Pod& pod, const char* key) {
  const auto found = pod.metadata().annotations().find(key);
  std::int32_t count = 0;
  if (found == pod.metadata().annotations().end() || !absl::SimpleAtoi(found->second, &count) ||
      count < 0) {
    return std::nullopt;
  }
  return count;
}

// Unset if a container has not ended.
absl::Time ContainersEndTime(const core::v1::PodStatus& status) {
  absl::Time last = absl::InfinitePast();
  for (const core::v1::ContainerStatus& container : status.container_statuses()) {
    if (IsUnset(container.state().terminated().finished_at())) return absl::InfinitePast();
    last = std::max(last, ToTime(container.state().terminated().finished_at()));
  }
  for (const core::v1::ContainerStatus& init : status.init_container_statuses()) {
    last = std::max(last, ToTime(init.state().terminated().finished_at()));
  }
  return last;
}

bool MatchesExit(const batch::v1::PodFailurePolicyOnExitCodesRequirement& codes,
                 const core::v1::ContainerStatus& container) {
  const std::int32_t code = container.state().terminated().exit_code();
  if (code == 0 || (codes.has_container_name() && codes.container_name() != container.name())) {
    return false;
  }
  bool listed = false;
  for (const std::int32_t value : codes.values()) listed = listed || value == code;
  return listed == (codes.operator_() == "In");
}

// What in the pod matches the rule. Empty if nothing does.
std::string FailureMatch(const batch::v1::PodFailurePolicyRule& rule, const core::v1::Pod& pod) {
  const core::v1::PodStatus& status = pod.status();
  const std::string name = Cat(pod.metadata().namespace_(), "/", pod.metadata().name());
  for (const auto* containers : {&status.container_statuses(), &status.init_container_statuses()}) {
    for (const core::v1::ContainerStatus& container : *containers) {
      if (!rule.has_on_exit_codes() || !MatchesExit(rule.on_exit_codes(), container)) continue;
      return Cat("Container ", container.name(), " for pod ", name, " failed with exit code ",
                 container.state().terminated().exit_code());
    }
  }
  for (const core::v1::PodCondition& condition : status.conditions()) {
    for (const auto& pattern : rule.on_pod_conditions()) {
      if (pattern.type() != condition.type() || pattern.status() != condition.status()) continue;
      return Cat("Pod ", name, " has condition ", condition.type());
    }
  }
  return "";
}

}  // namespace

const batch::v1::JobCondition* FinalCondition(const batch::v1::Job& job) {
  for (const batch::v1::JobCondition& condition : job.status().conditions()) {
    const bool is_final = condition.type() == "Complete" || condition.type() == "Failed";
    if (is_final && condition.status() == "True") return &condition;
  }
  return nullptr;
}

bool IsManagedElsewhere(const batch::v1::Job& job) {
  return job.spec().has_managed_by() && job.spec().managed_by() != "kubernetes.io/job-controller";
}

bool AwaitsPodsEnd(const batch::v1::Job& job) {
  return job.spec().pod_replacement_policy() == "Failed" || job.spec().has_pod_failure_policy();
}

bool IsTrackedPod(const ObjectMeta& pod) { return HasFinalizer(pod, kJobTracking); }

std::optional<std::int32_t> CompletionIndexOf(const batch::v1::Job& job, const core::v1::Pod& pod) {
  if (!IsIndexedJob(job)) return std::nullopt;
  const std::optional<std::int32_t> index = AnnotatedCount(pod, kCompletionIndex);
  return index && *index < job.spec().completions() ? index : std::nullopt;
}

bool IsFailureFor(const batch::v1::Job& job, const core::v1::Pod& pod) {
  if (api::HasFinished(pod.status())) return pod.status().phase() == "Failed";
  return pod.metadata().has_deletion_timestamp() && !AwaitsPodsEnd(job);
}

absl::Time PodEndTime(const core::v1::Pod& pod) {
  const absl::Time ended = ContainersEndTime(pod.status());
  if (ended != absl::InfinitePast() && api::HasFinished(pod.status())) return ended;
  const auto* ready = FindCondition(pod.status().conditions(), "Ready");
  if (ready != nullptr && ready->status() == "False" && !IsUnset(ready->last_transition_time())) {
    return ToTime(ready->last_transition_time());
  }
  const ObjectMeta& metadata = pod.metadata();
  if (!metadata.has_deletion_timestamp()) return ToTime(metadata.creation_timestamp());
  return ToTime(metadata.deletion_timestamp()) -
         absl::Seconds(metadata.deletion_grace_period_seconds());
}

FailureRuling RuleOnFailure(const batch::v1::Job& job, const core::v1::Pod& pod) {
  const auto& rules = job.spec().pod_failure_policy().rules();
  for (int i = 0; i < rules.size(); ++i) {
    const std::string match = FailureMatch(rules[i], pod);
    if (match.empty()) continue;
    return {rules[i].action(), Cat(match, " matching ", rules[i].action(), " rule at index ", i)};
  }
  return {};
}

IndexFailures IndexFailures::Before(const core::v1::Pod& pod) {
  return {.counted = AnnotatedCount(pod, kIndexFailureCount).value_or(0),
          .ignored = AnnotatedCount(pod, kIndexIgnoredCount).value_or(0)};
}

void IndexFailures::Annotate(ObjectMeta& pod) const {
  (*pod.mutable_annotations())[kIndexFailureCount] = Cat(counted);
  if (ignored > 0) (*pod.mutable_annotations())[kIndexIgnoredCount] = Cat(ignored);
}

absl::Duration JobBackoff(std::int64_t failures) {
  return std::min(absl::Seconds(10 << std::clamp<std::int64_t>(failures - 1, 0, 6)),
                  absl::Minutes(10));
}

}  // namespace keelson::controllers
