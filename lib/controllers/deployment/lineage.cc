// SPDX-License-Identifier: Apache-2.0
#include "controllers/deployment/lineage.h"

#include <algorithm>
#include <string>

#include "absl/strings/numbers.h"
#include "base/strings.h"
#include "controllers/common/template_hash.h"
#include "keelson/controller/owner.h"
#include "keelson/runtime/diff.h"
#include "keelson/runtime/encoding.h"

namespace keelson::controllers {
namespace {

constexpr char kPodTemplateHash[] = "pod-template-hash";
constexpr char kEarlierRevisions[] = "deployment.kubernetes.io/revision-history";

std::int64_t RevisionOfSet(const apps::v1::ReplicaSet& set) {
  return NumberNoted(set, kDeploymentRevision).value_or(0);
}

// The one that it was made as, before any rollback to it.
std::int64_t FirstRevisionOfSet(const apps::v1::ReplicaSet& set) {
  const StringMap& annotations = set.metadata().annotations();
  const auto found = annotations.find(kEarlierRevisions);
  std::int64_t first = 0;
  const bool known = found != annotations.end() &&
                     absl::SimpleAtoi(found->second.substr(0, found->second.find(',')), &first);
  return known ? first : RevisionOfSet(set);
}

bool IsOlderSet(const SizedSet& a, const SizedSet& b) {
  const std::int64_t a_made = a.set->metadata().creation_timestamp().seconds();
  const std::int64_t b_made = b.set->metadata().creation_timestamp().seconds();
  if (a_made != b_made) return a_made < b_made;
  const auto a_first = FirstRevisionOfSet(*a.set);
  const auto b_first = FirstRevisionOfSet(*b.set);
  return a_first != b_first ? a_first < b_first
                            : a.set->metadata().name() < b.set->metadata().name();
}

bool HasEarlierRevision(const SizedSet& a, const SizedSet& b) {
  const auto a_revision = RevisionOfSet(*a.set);
  const auto b_revision = RevisionOfSet(*b.set);
  return a_revision != b_revision ? a_revision < b_revision : IsOlderSet(a, b);
}

core::v1::PodTemplateSpec WithoutTemplateHash(core::v1::PodTemplateSpec pattern) {
  pattern.mutable_metadata()->mutable_labels()->erase(kPodTemplateHash);
  return pattern;
}

std::string PodTemplateHashOf(const apps::v1::Deployment& deployment) {
  return TemplateHash(
      Cat(ToJson(deployment.spec().template_()), deployment.status().collision_count()), Fnv::k1a);
}

std::string ReplicaSetName(const std::string& deployment, const std::string& hash) {
  constexpr std::size_t kMaxName = 253;
  std::string stem = deployment.substr(0, kMaxName - 1 - hash.size());
  if (stem.ends_with('.')) stem.pop_back();
  return Cat(stem, "-", hash);
}

bool IsInheritedAnnotation(const std::string& key) {
  return key != kDeploymentRevision && key != kEarlierRevisions && key != kDesiredReplicas &&
         key != kMaxReplicas && key != "kubectl.kubernetes.io/last-applied-configuration" &&
         key != "deprecated.deployment.rollback.to";
}

void NoteEarlierRevision(std::int64_t revision, std::string& list) {
  constexpr std::size_t kMaxSize = 2000;
  Append(list, list.empty() ? "" : ",", revision);
  if (list.size() > kMaxSize) list.erase(0, list.find(',', list.size() - kMaxSize - 1) + 1);
}

}  // namespace

Lineage LineageOf(const apps::v1::Deployment& deployment, const ReplicaSets& sets) {
  Lineage lineage;
  for (const auto& set : sets) lineage.sets.push_back({set, set->spec().replicas()});
  std::sort(lineage.sets.begin(), lineage.sets.end(), IsOlderSet);
  for (std::size_t i = 0; i < lineage.sets.size() && !lineage.current; ++i) {
    if (IsSameTemplate(lineage.sets[i].set->spec().template_(), deployment.spec().template_())) {
      lineage.current = i;
    }
  }
  return lineage;
}

bool IsSameTemplate(const core::v1::PodTemplateSpec& a, const core::v1::PodTemplateSpec& b) {
  return Equal(WithoutTemplateHash(a), WithoutTemplateHash(b));
}

std::optional<std::int64_t> NumberNoted(const apps::v1::ReplicaSet& set, const char* annotation) {
  const StringMap& annotations = set.metadata().annotations();
  const auto found = annotations.find(annotation);
  std::int64_t number = 0;
  if (found == annotations.end() || !absl::SimpleAtoi(found->second, &number)) return std::nullopt;
  return number;
}

apps::v1::ReplicaSet NewReplicaSet(const apps::v1::Deployment& deployment) {
  const std::string hash = PodTemplateHashOf(deployment);
  apps::v1::ReplicaSet set;
  apps::v1::ReplicaSetSpec& spec = *set.mutable_spec();
  spec.set_replicas(0);
  *spec.mutable_selector() = deployment.spec().selector();
  (*spec.mutable_selector()->mutable_match_labels())[kPodTemplateHash] = hash;
  *spec.mutable_template_() = deployment.spec().template_();
  (*spec.mutable_template_()->mutable_metadata()->mutable_labels())[kPodTemplateHash] = hash;
  ObjectMeta& metadata = *set.mutable_metadata();
  metadata.set_namespace_(deployment.metadata().namespace_());
  metadata.set_name(ReplicaSetName(deployment.metadata().name(), hash));
  *metadata.mutable_labels() = spec.template_().metadata().labels();
  // It fails only for an owner with no uid, which no server sends.
  SetControllerOwner(deployment, set).IgnoreError();
  return set;
}

void MarkAsCurrent(const apps::v1::Deployment& deployment, const Lineage& lineage,
                   apps::v1::ReplicaSet& set) {
  if (set.spec().min_ready_seconds() != deployment.spec().min_ready_seconds()) {
    set.mutable_spec()->set_min_ready_seconds(deployment.spec().min_ready_seconds());
  }
  StringMap& annotations = *set.mutable_metadata()->mutable_annotations();
  for (const auto& [key, value] : deployment.metadata().annotations()) {
    if (IsInheritedAnnotation(key)) annotations[key] = value;
  }
  std::int64_t last = 0;
  for (const SizedSet& one : lineage.sets) {
    if (lineage.IsOld(one)) last = std::max(last, RevisionOfSet(*one.set));
  }
  const std::optional<std::int64_t> had = NumberNoted(set, kDeploymentRevision);
  if (had > last || last == INT64_MAX) return;
  if (had) NoteEarlierRevision(*had, annotations[kEarlierRevisions]);
  annotations[kDeploymentRevision] = Cat(last + 1);
}

ReplicaSets ExpiredSets(const apps::v1::Deployment& deployment, const Lineage& lineage) {
  std::vector<SizedSet> old;
  for (const SizedSet& one : lineage.sets) {
    if (lineage.IsOld(one) && !one.set->metadata().has_deletion_timestamp()) old.push_back(one);
  }
  std::sort(old.begin(), old.end(), HasEarlierRevision);
  ReplicaSets expired;
  for (std::ptrdiff_t i = 0; i < std::ssize(old) - deployment.spec().revision_history_limit();
       ++i) {
    const apps::v1::ReplicaSet& set = *old[i].set;
    if (set.spec().replicas() == 0 && set.status().replicas() == 0 &&
        set.status().observed_generation() >= set.metadata().generation()) {
      expired.push_back(old[i].set);
    }
  }
  return expired;
}

}  // namespace keelson::controllers
