// SPDX-License-Identifier: Apache-2.0
#include "controllers/common/synced.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <set>
#include <string>

#include "keelson/controller/metadata.h"
#include "keelson/meta/errors.h"

namespace keelson::controllers {

// The objects whose deletion the cache is yet to show. A delete gives no version to wait for.
class SyncedObjects::Departures {
 public:
  explicit Departures(const ObjectCache& cache)
      : cache_(cache), subscription_(cache.Subscribe(std::bind_front(&Departures::Note, this))) {}

  // Before the request, since the object may be restored right after it.
  void Expect(const ObjectMeta& object) {
    {
      const std::lock_guard lock(mutex_);
      expected_.insert(object.uid());
    }
    const auto cached = cache_.Get(KeyOf(object));
    if (!cached.ok() || (*cached)->metadata().uid() != object.uid() ||
        (*cached)->metadata().has_deletion_timestamp()) {
      Forget(object);
    }
  }

  void Forget(const ObjectMeta& object) {
    const std::lock_guard lock(mutex_);
    expected_.erase(object.uid());
    seen_.notify_all();
  }

  void Await(const Context& ctx, std::span<const ObjectMeta* const> objects) {
    const Context bounded = ctx.WithTimeout(kPatience);
    std::unique_lock lock(mutex_);
    for (const ObjectMeta* object : objects) {
      bounded.Wait(lock, seen_, [&] { return !expected_.contains(object->uid()); }).IgnoreError();
      expected_.erase(object->uid());
    }
  }

  // For an object that was terminating already.
  void AwaitAbsence(const Context& ctx, const ObjectMeta& object) {
    const auto is_absent = [&] {
      const auto cached = cache_.Get(KeyOf(object));
      return !cached.ok() || (*cached)->metadata().uid() != object.uid();
    };
    std::unique_lock lock(mutex_);
    ctx.WithTimeout(kPatience).Wait(lock, seen_, is_absent).IgnoreError();
  }

 private:
  // The cache tells nothing of an object that it can no longer decode.
  static constexpr absl::Duration kPatience = absl::Minutes(1);

  void Note(const CacheChange<Object>& change) {
    const ObjectMeta& metadata = change.object().metadata();
    if (change.after == nullptr || metadata.has_deletion_timestamp()) Forget(metadata);
  }

  const ObjectCache cache_;
  std::mutex mutex_;
  std::condition_variable_any seen_;
  std::set<std::string> expected_;
  const Subscription subscription_;
};

SyncedObjects::SyncedObjects(ManagerCaches manager, const Kind& kind)
    : api_(manager.client(), kind),
      cache_(manager.GetCache(kind)),
      departures_(std::make_shared<Departures>(cache_)) {}

absl::Status SyncedObjects::CreateAll(const Context& ctx, std::span<const Object> objects,
                                      absl::FunctionRef<void(Object)> done) const {
  absl::Status result;
  ObjectMeta last;
  for (const Object& object : objects) {
    absl::StatusOr<Object> made = api_.Create(ctx, object);
    result = made.status();
    if (!made.ok()) break;
    last.set_namespace_(made->metadata().namespace_());
    last.set_resource_version(made->metadata().resource_version());
    done(*std::move(made));
  }
  if (last.has_resource_version()) result.Update(cache_.WaitFor(ctx, last));
  return result;
}

absl::Status SyncedObjects::DeleteAll(const Context& ctx,
                                      std::span<const ObjectMeta* const> objects,
                                      DeleteOptions options,
                                      absl::FunctionRef<void(const ObjectMeta&)> done) const {
  absl::Status result;
  std::size_t gone = 0;
  for (; gone < objects.size(); ++gone) {
    const ObjectMeta& object = *objects[gone];
    options.uid = object.uid();
    departures_->Expect(object);
    const absl::Status status = api_.In(object.namespace_()).Delete(ctx, object.name(), options);
    const bool replaced = IsConflict(status) && options.resource_version.empty();
    if (status.ok()) {
      done(object);
    } else if (!IsNotFound(status) && !replaced) {
      departures_->Forget(object);
      result = status;
      break;
    }
  }
  departures_->Await(ctx, objects.first(gone));
  return result;
}

absl::StatusOr<Object> SyncedObjects::Create(const Context& ctx, const Object& object) const {
  return OnceCached(ctx, api_.Create(ctx, object));
}

absl::Status SyncedObjects::Delete(const Context& ctx, const ObjectMeta& object,
                                   DeleteOptions options) const {
  const ObjectMeta* const one[] = {&object};
  return DeleteAll(ctx, one, std::move(options), [](const ObjectMeta&) {});
}

absl::StatusOr<Object> SyncedObjects::Update(const Context& ctx, const Object& object,
                                             std::string_view subresource) const {
  KEELSON_ASSIGN_OR_RETURN(Updated<Object> updated, api_.Update(ctx, object, {}, subresource));
  return OnceCached(ctx, std::move(updated.object));
}

absl::StatusOr<Object> SyncedObjects::EditMetadata(
    const Context& ctx, Object seen, const std::function<void(ObjectMeta&)>& edit) const {
  return OnceCached(ctx, PatchMetadata(ctx, api_, std::move(seen), edit));
}

absl::StatusOr<Object> SyncedObjects::OnceCached(const Context& ctx,
                                                 absl::StatusOr<Object> written) const {
  if (!written.ok()) return written;
  const ObjectMeta& metadata = written->metadata();
  KEELSON_RETURN_IF_ERROR(cache_.WaitFor(ctx, metadata));
  // The write that takes the last finalizer deletes the object, under a version that is not told.
  if (metadata.has_deletion_timestamp() && metadata.finalizers().empty() &&
      metadata.deletion_grace_period_seconds() == 0) {
    departures_->AwaitAbsence(ctx, metadata);
  }
  return written;
}

bool IsOvertaken(const absl::Status& error) {
  return IsConflict(error) || IsNotFound(error) || IsAlreadyExists(error) ||
         IsNamespaceTerminating(error);
}

absl::StatusOr<Next> UnlessOvertaken(const absl::Status& status, absl::Duration delay) {
  if (status.ok()) return Next::After(delay);
  if (!IsOvertaken(status)) return status;
  // The news may be of an object that the controller does not watch.
  return Next::After(std::min(delay, absl::Seconds(10)));
}

}  // namespace keelson::controllers
