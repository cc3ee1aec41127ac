// SPDX-License-Identifier: Apache-2.0
#include "controllers/disruption/pod_scales.h"

#include <algorithm>
#include <set>

#include "base/strings.h"
#include "keelson/client/object_api.h"
#include "keelson/controller/owner.h"
#include "keelson/meta/errors.h"

namespace keelson::controllers {
namespace {

// Null unless `owner` is a T, and the very one that the cache has.
template <MessageType T>
std::shared_ptr<const T> CachedScalable(const Cache<T>& cache, const std::string& space,
                                        const meta::v1::OwnerReference& owner) {
  const GroupVersionKind& gvk = KindOf<T>().gvk;
  if (owner.kind() != gvk.kind || GroupVersion::Parse(owner.api_version()).group != gvk.group) {
    return nullptr;
  }
  std::shared_ptr<const T> found = cache.Get({space, owner.name()}).value_or(nullptr);
  return found != nullptr && found->metadata().uid() == owner.uid() ? found : nullptr;
}

}  // namespace

PodScales::PodScales(Manager& manager)
    : client_(manager.client()),
      discovery_(client_),
      deployments_(manager.GetCache<apps::v1::Deployment>()),
      replica_sets_(manager.GetCache<apps::v1::ReplicaSet>()),
      stateful_sets_(manager.GetCache<apps::v1::StatefulSet>()),
      replication_controllers_(manager.GetCache<core::v1::ReplicationController>()) {}

absl::StatusOr<std::int32_t> PodScales::Sum(const Context& ctx, const Pods& pods) const {
  std::set<std::string> asked;
  std::set<std::string> counted;
  std::int64_t sum = 0;
  for (const auto& pod : pods) {
    const Owner* owner = ControllerOf(pod->metadata());
    if (owner == nullptr || !asked.insert(owner->uid()).second) continue;
    std::optional<Scale> scale = Cached(pod->metadata().namespace_(), *owner);
    if (!scale) {
      KEELSON_ASSIGN_OR_RETURN(scale, Fetch(ctx, pod->metadata(), *owner));
    }
    if (counted.insert(scale->uid).second) sum += scale->replicas;
  }
  return static_cast<std::int32_t>(std::min<std::int64_t>(sum, INT32_MAX));
}

std::optional<PodScales::Scale> PodScales::Cached(const std::string& space,
                                                  const Owner& owner) const {
  if (const auto set = CachedScalable(replica_sets_, space, owner)) {
    const Owner* above = ControllerOf(set->metadata());
    const auto deployment =
        above != nullptr ? CachedScalable(deployments_, space, *above) : nullptr;
    if (deployment != nullptr) return Scale{above->uid(), deployment->spec().replicas()};
    return Scale{owner.uid(), set->spec().replicas()};
  }
  if (const auto set = CachedScalable(stateful_sets_, space, owner)) {
    return Scale{owner.uid(), set->spec().replicas()};
  }
  if (const auto controller = CachedScalable(replication_controllers_, space, owner)) {
    return Scale{owner.uid(), controller->spec().replicas()};
  }
  return std::nullopt;
}

absl::StatusOr<PodScales::Scale> PodScales::Fetch(const Context& ctx, const ObjectMeta& pod,
                                                  const Owner& owner) const {
  const absl::StatusOr<Kind> kind =
      discovery_.Find(ctx, GroupVersionKind::From(owner.api_version(), owner.kind()));
  if (IsNotFound(kind.status())) {
    return absl::NotFoundError(Cat("no matches for kind ", Quote(owner.kind()), " in version ",
                                   Quote(owner.api_version())));
  }
  if (!kind.ok()) return kind.status();
  const ObjectApi api(client_, *kind, kind->namespaced ? pod.namespace_() : "");
  const absl::StatusOr<Object> object = api.Get(ctx, owner.name());
  if (!object.ok() && !IsNotFound(object.status())) return object.status();
  if (!object.ok() || object->metadata().uid() != owner.uid()) {
    return absl::NotFoundError(Cat("found no controllers for pod ", Quote(pod.name())));
  }
  const absl::StatusOr<std::int32_t> replicas = api.GetScale(ctx, owner.name());
  if (IsNotFound(replicas.status())) {
    return absl::NotFoundError(
        Cat(kind->group_resource().ToString(), " does not implement the scale subresource"));
  }
  if (!replicas.ok()) return replicas.status();
  return Scale{owner.uid(), *replicas};
}

}  // namespace keelson::controllers
