// SPDX-License-Identifier: Apache-2.0
//
// The ControllerRevisions that record a set's templates, as pure functions.
#pragma once

#include <cstdint>
#include <string>

#include "controllers/common/entries.h"
#include "keelson/api/apps/v1/types.pb.h"
#include "keelson/controller/cache.h"
#include "keelson/runtime/kind.h"

namespace keelson::controllers {

using Revisions = SharedList<apps::v1::ControllerRevision>;

// Where Kubernetes records the two kinds differently.
enum class RevisionStyle { kStatefulSet, kDaemonSet };

// On a pod, it tells the revision: a StatefulSet's by its name, a DaemonSet's by its hash.
inline constexpr char kRevisionLabel[] = "controller-revision-hash";

// What a StatefulSet or a DaemonSet has to record. It points into the set.
struct RevisionSubject {
  template <MessageType Set>
  explicit RevisionSubject(const Set& set)
      : style(std::same_as<Set, apps::v1::DaemonSet> ? RevisionStyle::kDaemonSet
                                                     : RevisionStyle::kStatefulSet),
        kind(KindOf<Set>().gvk),
        metadata(set.metadata()),
        selector(set.spec().selector()),
        pattern(set.spec().template_()),
        collisions(set.status().collision_count()) {}

  RevisionStyle style;
  GroupVersionKind kind;
  const ObjectMeta& metadata;
  const meta::v1::LabelSelector& selector;
  const core::v1::PodTemplateSpec& pattern;
  std::int32_t collisions;
};

// The patch that puts the template back. These are the bytes that kube-controller-manager writes,
// and it takes any others for another template.
std::string RevisionData(const core::v1::PodTemplateSpec& pattern, RevisionStyle style);

// The reverse. InvalidArgument: the revision holds no template.
absl::StatusOr<core::v1::PodTemplateSpec> TemplateIn(const apps::v1::ControllerRevision& revision);

// Whether it holds the template whose RevisionData is `data`, even as an older release of
// Kubernetes spelled and defaulted it.
bool RecordsTemplate(const apps::v1::ControllerRevision& revision, const RevisionSubject& subject,
                     const std::string& data);

// Its name follows from `data` and the subject's collisions. A StatefulSet's is the one that
// Kubernetes gives it. Kubernetes hashes a DaemonSet's Go structures, but accepts any hash.
apps::v1::ControllerRevision MakeRevision(const RevisionSubject& subject, const std::string& data,
                                          std::int64_t number);

// The oldest first.
void SortRevisions(Revisions& revisions);

inline std::string_view RevisionOfPod(const core::v1::Pod& pod) {
  return LabelOf(pod.metadata(), kRevisionLabel);
}

}  // namespace keelson::controllers
