// SPDX-License-Identifier: Apache-2.0
#include "controller/reconcile.h"

#include <list>
#include <mutex>
#include <set>

#include "base/guarded.h"
#include "base/strings.h"
#include "controller/listeners.h"
#include "controller/reconcile_metrics.h"
#include "keelson/controller/finalizer.h"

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

// A controller at work, from the start of a term to its end.
class Reconciliation {
 public:
  Reconciliation(const Client& client, const ObjectController& description, ObjectCache cache)
      : description_(description),
        options_(client.options()),
        api_(client, description.kind),
        cache_(std::move(cache)),
        metrics_(*options_.metrics, description),
        queue_({.name = description.name,
                .workers = description.options.workers,
                .backoff = description.options.backoff,
                .clock = options_.clock,
                .logger = options_.logger,
                .metrics = options_.metrics}) {}

  // Follows the caches and the external triggers from now on.
  void Listen(std::span<const ObjectCache> of_triggers) {
    for (const ExternalTrigger& trigger : description_.external_triggers) {
      listening_.emplace_back(trigger, [this](const ObjectKey* key) { AddFired(key); });
    }
    subscriptions_.push_back(
        cache_.Subscribe([this](const CacheChange<Object>& change) { OnOwnChange(change); }));
    for (std::size_t i = 0; i < of_triggers.size(); ++i) {
      subscriptions_.push_back(of_triggers[i].Subscribe(HandlerFor(description_.triggers[i])));
    }
  }

  static void Serve(const std::shared_ptr<Reconciliation>& self, controller::WorkerPool& pool) {
    pool.Serve(self->queue_, std::bind_front(&Reconciliation::Work, self));
  }

 private:
  using Trigger = ObjectController::Trigger;

  void Add(const ObjectKey& key) const { queue_.Add(ToQueueKey(description_.kind, key)); }

  void AddAll(const absl::StatusOr<SharedList<Object>>& objects) const {
    if (!objects.ok()) return;
    for (const auto& object : *objects) Add(KeyOf(object->metadata()));
  }

  void AddFired(const ObjectKey* key) const { key != nullptr ? Add(*key) : AddAll(cache_.List()); }

  bool Counts(const Predicate<Object>& predicate, const CacheChange<Object>& change) const {
    if (!predicate || change.before == nullptr || change.after == nullptr) return true;
    const ObjectMeta& after = change.after->metadata();
    if (after.has_deletion_timestamp() && !change.before->metadata().has_deletion_timestamp())
      return true;
    bool counts = true;
    const absl::Status asked = Guarded([&] { counts = predicate(*change.before, *change.after); });
    if (!asked.ok()) {
      LoggerFor(KeyOf(after))
          .Log(LogLevel::kError, "a predicate failed", {{"error", ToStd(asked.message())}});
    }
    return counts;
  }

  void OnOwnChange(const CacheChange<Object>& change) {
    const ObjectKey key = KeyOf(change.object().metadata());
    if (TakeOwed(key)) return Add(key);
    for (const Predicate<Object>& predicate : description_.when) {
      if (!Counts(predicate, change)) return;
    }
    Add(key);
  }

  std::function<void(const CacheChange<Object>&)> HandlerFor(const Trigger& trigger) const {
    if (!trigger.referents) {
      return [this, &trigger](const CacheChange<Object>& change) {
        if (Counts(trigger.when, change)) AddMapped(trigger, change);
      };
    }
    const ObjectIndex referrers = cache_.AddIndex(
        [this, &trigger](const Object& object) { return ReferencesOf(trigger, object); });
    return [this, &trigger, referrers](const CacheChange<Object>& change) {
      if (!Counts(trigger.when, change)) return;
      AddAll(referrers.Find(ToQueueKey(trigger.kind, KeyOf(change.object().metadata()))));
    };
  }

  void AddMapped(const Trigger& trigger, const CacheChange<Object>& change) const {
    std::vector<ObjectKey> before;
    // A hook that throws for the old state, as was logged then, must still see the new one.
    if (change.before != nullptr) {
      Guarded([&] { before = trigger.keys(*change.before); }).IgnoreError();
    }
    for (const ObjectKey& key : before) Add(key);
    if (change.after == nullptr) return;
    const std::vector<ObjectKey> after = trigger.keys(*change.after);
    if (after == before) return;
    for (const ObjectKey& key : after) Add(key);
  }

  std::vector<std::string> ReferencesOf(const Trigger& trigger, const Object& object) const {
    std::vector<std::string> found;
    Referents referents = trigger.referents(object);
    for (ObjectKey& key : referents.keys) {
      if (key.name.empty()) continue;
      if (key.namespace_.empty()) key.namespace_ = object.metadata().namespace_();
      if (key.namespace_.empty() && trigger.kind.namespaced) {
        LoggerFor(KeyOf(object.metadata()))
            .Log(LogLevel::kError, "a cluster-scoped object's reference needs a namespace",
                 {{"kind", trigger.kind.gvk.kind}, {"name", key.name}});
      }
      found.push_back(ToQueueKey(trigger.kind, key));
    }
    return found;
  }

  Logger LoggerFor(const ObjectKey& key) const {
    return options_.logger.With({{"controller", description_.name}, {"key", key.ToString()}});
  }

  absl::StatusOr<Next> Work(const Context& worker, const std::string& queued) {
    const ObjectKey key = FromQueueKey(description_.kind, queued);
    if (IsUnreadable(key)) return Next::OnChange();
    const absl::StatusOr<std::shared_ptr<const Object>> object = cache_.Get(key);
    if (!object.ok() && !(description_.on_gone && IsNotFound(object.status())))
      return Next::OnChange();
    if (object.ok() && description_.options.resync > absl::ZeroDuration()) {
      queue_.AddAfter(queued, description_.options.resync);
    }
    const Context ctx = worker.WithLogger(LoggerFor(key));
    const absl::Duration start = options_.clock->Elapsed();
    metrics_.Begin();
    absl::StatusOr<Next> next = Guarded([&]() -> absl::StatusOr<Next> {
      if (object.ok()) return ReconcileObject(ctx, **object);
      KEELSON_RETURN_IF_ERROR(description_.on_gone(ctx, key));
      return Next::OnChange();
    });
    metrics_.End(next, options_.clock->Elapsed() - start);
    return next;
  }

  absl::StatusOr<Next> ReconcileObject(const Context& ctx, const Object& object) const {
    if (!description_.clean_up) return description_.reconcile(ctx, object);
    return internal::RunFinalizer(
        ctx, api_, object, description_.finalizer,
        [&](const Object& held) { return description_.reconcile(ctx, held); },
        [&](const Object& held) { return description_.clean_up(ctx, held); });
  }

  // The informer has reported such an object. Its mending is a change that no predicate may hide.
  bool IsUnreadable(const ObjectKey& key) {
    const std::lock_guard lock(mutex_);
    if (cache_.CheckReadable(key).ok()) return false;
    owed_.insert(key);
    return true;
  }

  bool TakeOwed(const ObjectKey& key) {
    const std::lock_guard lock(mutex_);
    return owed_.erase(key) > 0;
  }

  const ObjectController& description_;
  const ClientOptions& options_;
  const ObjectApi api_;
  const ObjectCache cache_;
  const controller::ReconcileMetrics metrics_;
  const WorkQueue queue_;
  std::mutex mutex_;
  std::set<ObjectKey> owed_;
  // Last: their handlers use the rest.
  std::list<controller::Listeners::Listening> listening_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace

void ObjectController::Owns(Kind owned, Predicate<Object> counts) {
  triggers.push_back(
      {.kind = std::move(owned),
       .keys = [owner = kind.gvk.group_kind()](
                   const Object& object) { return ControllingOwners(owner, object.metadata()); },
       .when = std::move(counts)});
}

void controller::Reconcile(WorkerPool& pool, const Client& client,
                           const ObjectController& description,
                           std::span<const ObjectCache> caches) {
  const auto work = std::make_shared<Reconciliation>(client, description, caches.front());
  work->Listen(caches.subspan(1));
  Reconciliation::Serve(work, pool);
}

}  // namespace keelson
