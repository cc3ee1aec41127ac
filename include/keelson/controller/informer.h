// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "keelson/client/api.h"
#include "keelson/controller/cache.h"

namespace keelson {

namespace controller {
class SharedInformers;
}  // namespace controller

// As the only one of some `namespaces`.
inline constexpr char kAllNamespaces[] = "";

// A function of a `T&`, or of an `Object&`. The first sort passes over objects of another type, as
// when the same kind is also cached as Unstructured.
template <typename T>
class Transform : public std::function<void(Object&)> {
 public:
  Transform() = default;
  Transform(std::nullptr_t) {}
  template <typename Function>
    requires(!std::derived_from<Function, Transform> &&
             (std::invocable<Function&, T&> || std::invocable<Function&, Object&>))
  Transform(Function edit) : function(Untyped(std::move(edit))) {}

 private:
  template <typename Function>
  static function Untyped(Function edit) {
    if constexpr (std::same_as<T, Object> || !std::invocable<Function&, T&>) {
      return edit;
    } else {
      std::function<void(T&)> typed = std::move(edit);
      if (!typed) return nullptr;
      return [held = std::move(typed)](Object& object) {
        if (T* own = object.TryAs<T>()) held(*own);
      };
    }
  }
};

template <typename T>
struct InformerOptionsOf {
  std::string labels;  // "app=web,tier in (a,b)".
  std::string fields;  // "spec.nodeName=n1".
  // In place of the Manager's, or the Api's. Each has a watch of its own, so a Role in each is
  // enough. Not for a cluster-scoped kind.
  std::vector<std::string> namespaces;
  // Trims each object before it is kept, perhaps on several threads at once. It cannot change the
  // object's type, namespace, name, uid or resourceVersion. If it throws, the object is kept as it
  // then is.
  Transform<T> transform;
  // Objects per request of a list that is not streamed.
  std::int64_t page_size = 500;
  // A watch is renewed after this long, plus up to a half. It bounds how long a peer that has gone
  // silent stays unnoticed.
  absl::Duration watch_timeout = absl::Minutes(2);
  // The informer fails once the server has refused its lists or watches for this long, in real
  // time, as for want of a CRD or an RBAC rule. Until the first list, a server's own error counts
  // too. A server that is away or busy is waited for.
  absl::Duration refusal_timeout = absl::Seconds(30);
  // Takes a list from the start of a watch where the server can send it so, and else in pages.
  bool streaming_lists = true;
};

using InformerOptions = InformerOptionsOf<Object>;

// An entry of ManagerOptions::informers: `For<Secret>({.labels = "app=db"})`.
template <MessageType T>
std::pair<const GroupKind, InformerOptions> For(InformerOptionsOf<T> options) {
  std::function<void(Object&)>& transform = options.transform;
  return {KindOf<T>().gvk.group_kind(),
          InformerOptions{std::move(options.labels), std::move(options.fields),
                          std::move(options.namespaces), std::move(transform), options.page_size,
                          options.watch_timeout, options.refusal_timeout, options.streaming_lists}};
}

// Two transforms. The second leaves only the metadata, and drops managedFields too.
void DropManagedFields(Object& object);
void KeepOnlyMetadata(Object& object);

// Informer<T> for a kind that is known only at run time.
class ObjectInformer {
 public:
  explicit ObjectInformer(ObjectApi api, InformerOptions options = {});

  const ObjectCache& cache() const { return cache_; }
  absl::Status Run(const Context& ctx) const { return Run(ctx, std::stop_token()); }

 private:
  friend class controller::SharedInformers;
  // Once `ending` is requested, `ctx` is about to end, and a server that goes away is no news.
  absl::Status Run(const Context& ctx, const std::stop_token& ending) const;

  ObjectApi api_;
  InformerOptions options_;
  ObjectCache cache_;
};

// Keeps a Cache current: lists, then watches. It resumes a watch that ends, breaks or goes silent,
// also after an outage. When that history is gone, or the server has come back with other data, it
// lists again, and reports what has changed or vanished meanwhile. Failures are logged and retried,
// with backoff on real time. An object that cannot be decoded is logged by name. It needs the
// rights to `list` and to `watch`.
//
// A Manager runs informers for you, and shares them. A copyable handle; copies share the cache.
template <ApiType T>
class Informer {
 public:
  // Does no I/O.
  explicit Informer(const Api<T>& api, InformerOptions options = {})
      : untyped_(api.untyped(), std::move(options)) {}

  Cache<T> cache() const { return Cache<T>(untyped_.cache()); }

  // Blocks until `ctx` ends, and then returns OK.
  //
  // BadRequest: a selector is malformed, or the server refuses it.
  // InvalidArgument: `namespaces` cannot be used.
  // FailedPrecondition: it has been run before.
  // The server's error: see InformerOptions::refusal_timeout.
  absl::Status Run(const Context& ctx) const { return untyped_.Run(ctx); }

 private:
  ObjectInformer untyped_;
};

}  // namespace keelson
