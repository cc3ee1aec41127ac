// SPDX-License-Identifier: Apache-2.0
#include "controller/reconcile.h"

#include "base/guarded.h"
#include "base/strings.h"

namespace keelson {
namespace {

std::string ToQueueKey(const Kind& kind, const ObjectKey& key) {
  return kind.namespaced ? Cat(key.namespace_, "/", key.name) : key.name;
}

ObjectKey FromQueueKey(const Kind& kind, const std::string& key) {
  if (!kind.namespaced) return {"", key};
  const std::size_t slash = key.find('/');
  return {key.substr(0, slash), key.substr(slash + 1)};
}

// In any version of the owner's kind.
std::vector<ObjectKey> ControllingOwners(const GroupKind& owner, const ObjectMeta& owned) {
  std::vector<ObjectKey> keys;
  for (const auto& reference : owned.owner_references()) {
    if (reference.controller() && reference.kind() == owner.kind &&
        GroupVersion::Parse(reference.api_version()).group == owner.group) {
      keys.push_back({owned.namespace_(), reference.name()});
    }
  }
  return keys;
}

absl::StatusOr<Next> ReconcileKey(const Context& ctx, const ObjectController& description,
                                  const ObjectCache& cache, const ObjectKey& key) {
  // The informer has reported it, and its mending will be a change.
  if (!cache.CheckReadable(key).ok()) return Next::OnChange();
  const auto object = cache.Get(key);
  if (object.ok()) return description.reconcile(ctx, **object);
  if (description.on_gone && IsNotFound(object.status()))
    KEELSON_RETURN_IF_ERROR(description.on_gone(ctx, key));
  return Next::OnChange();
}

}  // namespace

void ObjectController::Owns(Kind owned) {
  triggers.push_back({std::move(owned), [owner = kind.gvk.group_kind()](const Object& object) {
                        return ControllingOwners(owner, object.metadata());
                      }});
}

void controller::Reconcile(const Context& ctx, const ClientOptions& client,
                           const ObjectController& description,
                           std::span<const ObjectCache> caches) {
  const WorkQueue queue({.name = description.name,
                         .workers = description.options.workers,
                         .backoff = description.options.backoff,
                         .clock = client.clock,
                         .logger = client.logger,
                         .metrics = client.metrics});
  const auto add = [&](const ObjectKey& key) { queue.Add(ToQueueKey(description.kind, key)); };
  std::vector<Subscription> subscriptions;
  subscriptions.reserve(caches.size());
  subscriptions.push_back(caches.front().Subscribe(
      [&](const CacheChange<Object>& change) { add(KeyOf(change.object().metadata())); }));
  for (std::size_t i = 1; i < caches.size(); ++i) {
    const ObjectController::Trigger* trigger = &description.triggers[i - 1];
    subscriptions.push_back(caches[i].Subscribe([&add, trigger](const CacheChange<Object>& change) {
      std::vector<ObjectKey> before;
      // A hook that throws for the old state, as was logged then, must still see the new one.
      if (change.before != nullptr) {
        Guarded([&] { before = trigger->keys(*change.before); }).IgnoreError();
      }
      for (const ObjectKey& key : before) add(key);
      if (change.after == nullptr) return;
      const std::vector<ObjectKey> after = trigger->keys(*change.after);
      if (after == before) return;
      for (const ObjectKey& key : after) add(key);
    }));
  }
  queue.Run(ctx, [&](const Context& worker, const std::string& key) {
    return ReconcileKey(worker, description, caches.front(), FromQueueKey(description.kind, key));
  });
}

}  // namespace keelson
