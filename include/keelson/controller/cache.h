// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/base/context.h"
#include "keelson/base/status_macros.h"
#include "keelson/client/options.h"
#include "keelson/meta/selector.h"
#include "keelson/runtime/object.h"

namespace keelson {

namespace controller {
class CacheState;
struct IndexState;
struct Subscriber;
}  // namespace controller

// Objects that never change; copy one to edit it.
template <typename T>
using SharedList = std::vector<std::shared_ptr<const T>>;

inline ObjectKey KeyOf(const ObjectMeta& metadata) {
  return {metadata.namespace_(), metadata.name()};
}

// One step of a cache. An object that was replaced by another of its name makes two: the deletion
// of the old one, then the addition of the new.
template <typename T>
struct CacheChange {
  std::shared_ptr<const T> before;  // Null for an addition. For a deletion, the last state known.
  std::shared_ptr<const T> after;   // Null for a deletion.

  const T& object() const { return after != nullptr ? *after : *before; }
};

// Keeps a handler subscribed. Destroying it waits for a call in progress, unless that very call
// destroys it, and no other follows.
class [[nodiscard]] Subscription {
 public:
  Subscription() = default;
  Subscription(Subscription&& other) noexcept = default;
  Subscription& operator=(Subscription&& other) noexcept;
  ~Subscription();

 private:
  friend class controller::CacheState;

  std::shared_ptr<controller::CacheState> cache_;
  std::shared_ptr<controller::Subscriber> subscriber_;
};

// Index<T> for a kind that is known only at run time.
class ObjectIndex {
 public:
  absl::StatusOr<SharedList<Object>> Find(std::string_view value) const;

 private:
  friend class ObjectCache;
  explicit ObjectIndex(std::shared_ptr<controller::IndexState> state) : state_(std::move(state)) {}

  std::shared_ptr<controller::IndexState> state_;
};

// Cache<T> for a kind that is known only at run time; see there for what each call does.
class ObjectCache {
 public:
  absl::StatusOr<std::shared_ptr<const Object>> Get(const ObjectKey& key) const;
  absl::StatusOr<SharedList<Object>> List(std::string_view namespace_name = {},
                                          const LabelSelector& labels = {}) const;
  absl::Status CheckReadable(const ObjectKey& key) const;
  std::vector<UnreadableObject> Unreadable() const;
  std::size_t size() const;
  bool synced() const { return CheckSynced().ok(); }
  absl::Status CheckSynced() const;
  absl::Status WaitForSync(const Context& ctx) const;
  absl::Status WaitFor(const Context& ctx, std::string_view resource_version) const;
  absl::Status WaitFor(const Context& ctx, const ObjectMeta& written) const;
  ObjectIndex AddIndex(std::function<std::vector<std::string>(const Object&)> values) const;
  Subscription Subscribe(std::function<void(const CacheChange<Object>&)> handler) const;

 private:
  friend class ObjectInformer;
  explicit ObjectCache(std::shared_ptr<controller::CacheState> state) : state_(std::move(state)) {}

  std::shared_ptr<controller::CacheState> state_;
};

namespace internal {

template <ApiType T>
std::shared_ptr<const T> Typed(std::shared_ptr<const Object> object) {
  const T* typed = object == nullptr ? nullptr : &object->As<T>();
  return {std::move(object), typed};
}

template <ApiType T>
absl::StatusOr<SharedList<T>> Typed(absl::StatusOr<SharedList<Object>> objects) {
  if (!objects.ok()) return std::move(objects).status();
  SharedList<T> typed;
  typed.reserve(objects->size());
  for (auto& object : *objects) typed.push_back(Typed<T>(std::move(object)));
  return typed;
}

}  // namespace internal

// Finds a cache's objects by a value of their own. A copyable, thread-safe handle; the index is
// kept up for as long as a copy lives.
template <ApiType T>
class Index {
 public:
  explicit Index(ObjectIndex untyped) : untyped_(std::move(untyped)) {}

  // In order of namespace and name. Unavailable: the first list has not finished.
  absl::StatusOr<SharedList<T>> Find(std::string_view value) const {
    return internal::Typed<T>(untyped_.Find(value));
  }

 private:
  ObjectIndex untyped_;
};

// A read-only local copy of the objects of one kind, kept current by an Informer.
//
// It may lag the server, even behind the caller's own writes, and may skip versions of an object.
// Use Api<T>::Get when the answer must be current. No call does I/O. Of several namespaces, each
// syncs and lags by itself.
//
// An object that cannot be decoded is not taken for deleted: the cache keeps the last state that it
// could read, if any, and handlers hear nothing until the object is mended or does go.
//
// Thread-safe. Copies share one store, which stops changing when its informer stops and stays
// readable afterwards.
template <ApiType T>
class Cache {
 public:
  // `untyped` must hold objects of type T.
  explicit Cache(ObjectCache untyped) : untyped_(std::move(untyped)) {}

  const ObjectCache& untyped() const { return untyped_; }

  // The newest version seen.
  //
  // NotFound: absent from this cache, though the server may have it.
  // Unavailable: the first list of its namespace has not finished, so absence is unknown.
  // FailedPrecondition: its namespace is not watched.
  // Internal: it exists, but no version seen could be decoded.
  absl::StatusOr<std::shared_ptr<const T>> Get(const ObjectKey& key) const {
    KEELSON_ASSIGN_OR_RETURN(auto object, untyped_.Get(key));
    return internal::Typed<T>(std::move(object));
  }

  // In order of namespace and name; an empty namespace means all that are watched.
  //
  // Unavailable: the first list of one of them has not finished.
  // FailedPrecondition: the namespace is not watched.
  absl::StatusOr<SharedList<T>> List(std::string_view namespace_name = {},
                                     const LabelSelector& labels = {}) const {
    return internal::Typed<T>(untyped_.List(namespace_name, labels));
  }

  // Why the newest version seen could not be decoded. OK if it could, or if there is none.
  absl::Status CheckReadable(const ObjectKey& key) const { return untyped_.CheckReadable(key); }
  // All the objects for which that fails.
  std::vector<UnreadableObject> Unreadable() const { return untyped_.Unreadable(); }

  std::size_t size() const { return untyped_.size(); }
  // Whether the first list of each namespace has finished, and the handlers have heard all of it.
  bool synced() const { return untyped_.synced(); }
  // Unavailable if not, with the informer's last error.
  absl::Status CheckSynced() const { return untyped_.CheckSynced(); }

  // Cancelled, DeadlineExceeded: `ctx` ended first. The message has the informer's last error.
  // FailedPrecondition: the informer has stopped.
  absl::Status WaitForSync(const Context& ctx) const { return untyped_.WaitForSync(ctx); }

  // Blocks until the cache, its indexes and its handlers have caught up with `written`, as a write
  // returned it. A write that the informer's selectors hide from it is passed only with the next
  // event or bookmark. Errors are as for WaitForSync, and:
  //
  // FailedPrecondition: its namespace is not watched.
  absl::Status WaitFor(const Context& ctx, const T& written) const {
    return untyped_.WaitFor(ctx, written.metadata());
  }
  // Likewise for a version from a reply about this same resource. Of several namespaces, it waits
  // for the one in which that version shows up, or else for all.
  absl::Status WaitFor(const Context& ctx, std::string_view resource_version) const {
    return untyped_.WaitFor(ctx, resource_version);
  }

  // `values` must depend on the object alone. An index learns of a change before any handler does.
  Index<T> AddIndex(std::function<std::vector<std::string>(const T&)> values) const {
    return Index<T>(untyped_.AddIndex(
        [typed = std::move(values)](const Object& object) { return typed(object.As<T>()); }));
  }

  // Tells `handler` of what the cache holds, as additions, on this thread. Then tells it of each
  // change once that is in the cache: in order, one at a time, on a thread of the informer.
  //
  // Nothing is buffered, so a slow handler holds the informer back: hand real work to a WorkQueue.
  // It may use the cache, but not wait for it. If it throws, that is logged.
  Subscription Subscribe(std::function<void(const CacheChange<T>&)> handler) const {
    return untyped_.Subscribe([typed = std::move(handler)](const CacheChange<Object>& change) {
      typed({internal::Typed<T>(change.before), internal::Typed<T>(change.after)});
    });
  }

 private:
  ObjectCache untyped_;
};

}  // namespace keelson
