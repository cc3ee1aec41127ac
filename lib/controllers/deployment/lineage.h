// SPDX-License-Identifier: Apache-2.0
//
// A Deployment's ReplicaSets: which one is current, and what each is named and marked with. Pure.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "keelson/api/apps/v1/types.pb.h"
#include "keelson/controller/cache.h"

namespace keelson::controllers {

inline constexpr char kDeploymentRevision[] = "deployment.kubernetes.io/revision";
inline constexpr char kDesiredReplicas[] = "deployment.kubernetes.io/desired-replicas";
inline constexpr char kMaxReplicas[] = "deployment.kubernetes.io/max-replicas";

using ReplicaSets = SharedList<apps::v1::ReplicaSet>;

struct SizedSet {
  std::shared_ptr<const apps::v1::ReplicaSet> set;
  // The replicas that it is to have.
  std::int64_t size = 0;
  // Whether it is to note the Deployment's size even if its own stays.
  bool restamp = false;
};

// The oldest first.
struct Lineage {
  std::vector<SizedSet> sets;
  // Which of them has the Deployment's template.
  std::optional<std::size_t> current;

  bool IsOld(const SizedSet& one) const { return !current || &one != &sets[*current]; }
};

// Each with the size that it has.
Lineage LineageOf(const apps::v1::Deployment& deployment, const ReplicaSets& sets);

// By meaning, and whatever their `pod-template-hash`.
bool IsSameTemplate(const core::v1::PodTemplateSpec& a, const core::v1::PodTemplateSpec& b);

// Nothing if it is absent, or no number.
std::optional<std::int64_t> NumberNoted(const apps::v1::ReplicaSet& set, const char* annotation);

// With no replicas and no annotations yet.
apps::v1::ReplicaSet NewReplicaSet(const apps::v1::Deployment& deployment);

// Gives the current set the newest revision, and the Deployment's annotations and minReadySeconds.
void MarkAsCurrent(const apps::v1::Deployment& deployment, const Lineage& lineage,
                   apps::v1::ReplicaSet& set);

// The old sets that are beyond `revisionHistoryLimit`, and empty.
ReplicaSets ExpiredSets(const apps::v1::Deployment& deployment, const Lineage& lineage);

}  // namespace keelson::controllers
