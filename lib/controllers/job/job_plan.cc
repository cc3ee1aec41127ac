// SPDX-License-Identifier: Apache-2.0
#include "controllers/job/job_plan.h"

#include <algorithm>
#include <tuple>

#include "base/strings.h"
#include "controllers/common/pod_control.h"
#include "keelson/meta/time.h"

namespace keelson::controllers {
namespace {

// The greater, the more is lost with the pod.
auto JobPodWorth(const core::v1::Pod& pod) {
  const std::string& phase = pod.status().phase();
  std::int32_t restarts = 0;
  for (const auto& container : pod.status().container_statuses()) {
    restarts = std::max(restarts, container.restart_count());
  }
  return std::tuple(!pod.spec().node_name().empty(), phase == "Running", phase == "Unknown",
                    IsReadyPod(pod), -(AvailableAt(pod, 1) - absl::UnixEpoch()), -restarts,
                    -pod.metadata().creation_timestamp().seconds());
}

// Those of no index or of a taken one, and then the least advanced, until `wanted` are left.
Pods SurplusJobPods(const JobTally& tally, std::int64_t wanted) {
  if (!IsIndexedJob(tally.job) && std::ssize(tally.active) <= wanted) return {};
  struct Candidate {
    decltype(JobPodWorth(core::v1::Pod())) worth;
    std::int32_t index;
    std::size_t place;

    // Of equals, the lower index is kept.
    bool operator<(const Candidate& other) const {
      return std::tie(other.worth, index, place) < std::tie(worth, other.index, other.place);
    }
  };
  std::vector<Candidate> candidates;
  for (const auto& pod : tally.active) {
    candidates.push_back(
        {JobPodWorth(*pod), CompletionIndexOf(tally.job, *pod).value_or(-1), candidates.size()});
  }
  std::sort(candidates.begin(), candidates.end());
  Pods surplus;
  IndexSet taken;
  for (const Candidate& one : candidates) {
    const bool stray = IsIndexedJob(tally.job) && (one.index < 0 || taken.Has(one.index));
    if (stray || wanted == 0) {
      surplus.push_back(tally.active[one.place]);
      continue;
    }
    --wanted;
    if (one.index >= 0) taken.Add(one.index);
  }
  if (std::ssize(surplus) > PodControl::kBurst) {
    surplus.erase(surplus.begin(), surplus.end() - PodControl::kBurst);
  }
  return surplus;
}

std::int64_t WantedJobPods(const JobTally& tally) {
  const batch::v1::JobSpec& spec = tally.job.spec();
  if (spec.suspend()) return 0;
  // A queue of work is empty once a pod has succeeded: the others end by themselves.
  if (!spec.has_completions()) {
    return tally.succeeded > 0 ? std::ssize(tally.active) : spec.parallelism();
  }
  return std::clamp<std::int64_t>(spec.completions() - tally.succeeded, 0, spec.parallelism());
}

core::v1::Pod NewJobPod(const batch::v1::Job& job) {
  core::v1::Pod pod =
      PodFromTemplate(job.spec().template_(), KindOf<batch::v1::Job>().gvk, job.metadata());
  if (!IsTrackedPod(pod.metadata())) pod.mutable_metadata()->add_finalizers(kJobTracking);
  return pod;
}

void AddIndexVariable(core::v1::Container& container) {
  constexpr char kName[] = "JOB_COMPLETION_INDEX";
  for (const core::v1::EnvVar& given : container.env()) {
    if (given.name() == kName) return;
  }
  core::v1::EnvVar& variable = *container.add_env();
  variable.set_name(kName);
  variable.mutable_value_from()->mutable_field_ref()->set_field_path(
      Cat("metadata.labels['", kCompletionIndex, "']"));
}

core::v1::Pod NewIndexedPod(const batch::v1::Job& job, std::int32_t index) {
  constexpr std::size_t kMaxPrefix = 58;  // The server would cut the index off a longer one.
  core::v1::Pod pod = NewJobPod(job);
  ObjectMeta& metadata = *pod.mutable_metadata();
  const std::string suffix = Cat("-", index, "-");
  metadata.set_generate_name(job.metadata().name().substr(0, kMaxPrefix - suffix.size()) + suffix);
  (*metadata.mutable_labels())[kCompletionIndex] = Cat(index);
  (*metadata.mutable_annotations())[kCompletionIndex] = Cat(index);
  core::v1::PodSpec& spec = *pod.mutable_spec();
  spec.set_hostname(Cat(job.metadata().name(), "-", index));
  for (core::v1::Container& init : *spec.mutable_init_containers()) AddIndexVariable(init);
  for (core::v1::Container& container : *spec.mutable_containers()) AddIndexVariable(container);
  return pod;
}

IndexSet OccupiedIndexes(const JobTally& tally) {
  IndexSet occupied = tally.completed_indexes;
  occupied.Add(tally.failed_indexes);
  for (const Pods* pods : {&tally.active, &tally.terminating}) {
    if (pods == &tally.terminating && !AwaitsPodsEnd(tally.job)) break;
    for (const auto& pod : *pods) {
      if (const auto index = CompletionIndexOf(tally.job, *pod)) occupied.Add(*index);
    }
  }
  return occupied;
}

// For the lowest indexes that are free. One that is backing off keeps its place.
JobPodPlan PlanIndexedPods(const JobTally& tally, std::int64_t room) {
  const batch::v1::Job& job = tally.job;
  const IndexSet occupied = OccupiedIndexes(tally);
  JobPodPlan plan;
  for (std::int32_t index = occupied.FirstAbsent(0); index < job.spec().completions() && room > 0 &&
                                                     std::ssize(plan.missing) < PodControl::kBurst;
       index = occupied.FirstAbsent(index + 1), --room) {
    IndexFailures failures;
    if (const auto last = tally.to_retry.find(index); last != tally.to_retry.end()) {
      failures = IndexFailures::Before(*last->second);
      ++(RuleOnFailure(job, *last->second).counts() ? failures.counted : failures.ignored);
      const absl::Time due = PodEndTime(*last->second) + JobBackoff(failures.total());
      if (due > tally.now) {
        plan.wake = std::min(plan.wake, due);
        continue;
      }
    }
    plan.missing.push_back(NewIndexedPod(job, index));
    if (job.spec().has_backoff_limit_per_index()) {
      failures.Annotate(*plan.missing.back().mutable_metadata());
    }
  }
  return plan;
}

}  // namespace

void FailureStreak::Note(const JobTally& tally, bool all) {
  constexpr std::size_t kLongest = 7;  // More would not lengthen the pause.
  const auto is_news = [&](const core::v1::Pod& pod) {
    return tally.IsUnrecorded(pod) || (all && !pod.metadata().has_deletion_timestamp());
  };
  absl::Time success = absl::InfinitePast();
  for (const auto& pod : tally.pods) {
    if (pod->status().phase() != "Succeeded" || !is_news(*pod)) continue;
    success = std::max(success, PodEndTime(*pod));
    ends_.clear();
  }
  for (const auto& pod : tally.pods) {
    if (!IsFailureFor(tally.job, *pod) || !is_news(*pod) || PodEndTime(*pod) <= success) continue;
    ends_.try_emplace(pod->metadata().uid(), PodEndTime(*pod));
    if (ends_.size() <= kLongest) continue;
    auto oldest = ends_.begin();
    for (auto one = ends_.begin(); one != ends_.end(); ++one) {
      if (one->second < oldest->second) oldest = one;
    }
    ends_.erase(oldest);
  }
}

absl::Time FailureStreak::RetryTime() const {
  absl::Time last = absl::InfinitePast();
  for (const auto& [uid, end] : ends_) last = std::max(last, end);
  return last + JobBackoff(std::ssize(ends_));
}

JobPodPlan PlanJobPods(const JobTally& tally, const FailureStreak& streak) {
  const batch::v1::Job& job = tally.job;
  const std::int64_t wanted = WantedJobPods(tally);
  JobPodPlan plan;
  plan.surplus = SurplusJobPods(tally, wanted);
  const std::int64_t room =
      wanted - std::ssize(tally.active) - (AwaitsPodsEnd(job) ? std::ssize(tally.terminating) : 0);
  if (!plan.surplus.empty() || room <= 0) return plan;
  if (!job.spec().has_backoff_limit_per_index() && streak.RetryTime() > tally.now) {
    plan.wake = streak.RetryTime();
  } else if (IsIndexedJob(job)) {
    plan = PlanIndexedPods(tally, room);
  } else {
    plan.missing.resize(std::min<std::int64_t>(room, PodControl::kBurst), NewJobPod(job));
  }
  return plan;
}

}  // namespace keelson::controllers
