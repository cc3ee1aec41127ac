// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "keelson/client/api.h"
#include "keelson/controller/manager.h"
#include "keelson/runtime/diff.h"

namespace keelson::controllers {

// Synced<T> for any kind.
class SyncedObjects {
 public:
  SyncedObjects(ManagerCaches manager, const Kind& kind);

  const ObjectApi& api() const { return api_; }
  const ObjectCache& cache() const { return cache_; }

  // These two stop at the first failure, and have then told `done` of those before it.
  absl::Status CreateAll(const Context& ctx, std::span<const Object> objects,
                         absl::FunctionRef<void(Object)> done) const;
  absl::Status DeleteAll(const Context& ctx, std::span<const ObjectMeta* const> objects,
                         DeleteOptions options,
                         absl::FunctionRef<void(const ObjectMeta&)> done) const;
  absl::StatusOr<Object> Create(const Context& ctx, const Object& object) const;
  absl::Status Delete(const Context& ctx, const ObjectMeta& object, DeleteOptions options) const;
  absl::StatusOr<Object> Update(const Context& ctx, const Object& object,
                                std::string_view subresource) const;
  absl::StatusOr<Object> EditMetadata(const Context& ctx, Object seen,
                                      const std::function<void(ObjectMeta&)>& edit) const;

 private:
  class Departures;

  absl::StatusOr<Object> OnceCached(const Context& ctx, absl::StatusOr<Object> written) const;

  ObjectApi api_;
  ObjectCache cache_;
  std::shared_ptr<Departures> departures_;
};

// A Manager's cache of one kind, and writes that return only once it shows them. So a controller's
// next turn never misses what its last one did, which is what Kubernetes calls expectations. The
// cache may still lag behind the writes of others.
//
// Writes block. A copyable, thread-safe handle.
template <MessageType T>
class Synced {
 public:
  explicit Synced(ManagerCaches manager) : untyped_(manager, KindOf<T>()) {}

  const SyncedObjects& untyped() const { return untyped_; }
  Cache<T> cache() const { return Cache<T>(untyped_.cache()); }
  // Null when there is none.
  std::shared_ptr<const T> Find(const ObjectKey& key) const {
    return cache().Get(key).value_or(nullptr);
  }

  absl::StatusOr<T> Create(const Context& ctx, T object) const {
    return Typed(untyped_.Create(ctx, std::move(object)));
  }
  // Conflict, for these two: `object` was read before its last change. See UnlessOvertaken.
  absl::StatusOr<T> Update(const Context& ctx, T object) const {
    return Typed(untyped_.Update(ctx, std::move(object), ""));
  }
  absl::StatusOr<T> UpdateStatus(const Context& ctx, T object) const {
    return Typed(untyped_.Update(ctx, std::move(object), "status"));
  }
  // UpdateStatus, unless `seen` has that status already.
  template <typename State>
  absl::Status SetStatus(const Context& ctx, const T& seen, State status) const {
    if (Equal(status, seen.status())) return absl::OkStatus();
    T reported = seen;
    *reported.mutable_status() = std::move(status);
    return UpdateStatus(ctx, std::move(reported)).status();
  }
  // As PatchMetadata, which gets over a conflict by itself.
  absl::StatusOr<T> EditMetadata(const Context& ctx, T seen,
                                 const std::function<void(ObjectMeta&)>& edit) const {
    return Typed(untyped_.EditMetadata(ctx, std::move(seen), edit));
  }
  // Only the object of that uid; one that has gone is a success. The cache then shows it as
  // terminating, or not at all.
  absl::Status Delete(const Context& ctx, const T& object, DeleteOptions options = {}) const {
    return untyped_.Delete(ctx, object.metadata(), std::move(options));
  }

 private:
  static absl::StatusOr<T> Typed(absl::StatusOr<Object> object) {
    if (!object.ok()) return std::move(object).status();
    return std::move(object->As<T>());
  }

  SyncedObjects untyped_;
};

// Whether a write failed because its object had changed, gone or come since it was read, or its
// namespace is going. The cache is about to tell of that.
bool IsOvertaken(const absl::Status& error);

// How a turn ends: with `status`, and if that is OK, to be had again after `delay`. Being overtaken
// is no failure, and must not wait for a retry: a test's clock may be standing still.
absl::StatusOr<Next> UnlessOvertaken(const absl::Status& status,
                                     absl::Duration delay = absl::InfiniteDuration());

}  // namespace keelson::controllers
