// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "absl/time/time.h"
#include "keelson/client/api.h"
#include "keelson/controller/cache.h"

namespace keelson {

struct InformerOptions {
  std::string labels;  // "app=web,tier in (a,b)".
  std::string fields;  // "spec.nodeName=n1".
  // Trims each object before it is kept. It cannot change the object's type, namespace, name, uid
  // or resourceVersion. If it throws, the object is kept as it then is.
  std::function<void(Object&)> transform;
  // Objects per request of a list.
  std::int64_t page_size = 500;
  // A watch is renewed after this long, plus up to a half. It bounds how long a peer that has gone
  // silent stays unnoticed.
  absl::Duration watch_timeout = absl::Minutes(2);
  // The informer fails once the server has refused its lists or watches for this long, in real
  // time, as for want of a CRD or an RBAC rule. Until the first list, a server's own error counts
  // too. A server that is away or busy is waited for.
  absl::Duration refusal_timeout = absl::Seconds(30);
};

// Two transforms. The second leaves only the metadata, and drops managedFields too.
void DropManagedFields(Object& object);
void KeepOnlyMetadata(Object& object);

// Informer<T> for a kind that is known only at run time.
class ObjectInformer {
 public:
  explicit ObjectInformer(ObjectApi api, InformerOptions options = {});

  const ObjectCache& cache() const { return cache_; }
  absl::Status Run(const Context& ctx) const;

 private:
  ObjectApi api_;
  InformerOptions options_;
  ObjectCache cache_;
};

// Keeps a Cache current: lists in pages, then watches. It resumes a watch that ends, breaks or goes
// silent, also after an outage. When that history is gone, or the server has come back with other
// data, it lists again, and reports what has changed or vanished meanwhile. Failures are logged and
// retried, with backoff on real time. An object that cannot be decoded is logged by name.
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
  // FailedPrecondition: it has been run before.
  // The server's error: see InformerOptions::refusal_timeout.
  absl::Status Run(const Context& ctx) const { return untyped_.Run(ctx); }

 private:
  ObjectInformer untyped_;
};

}  // namespace keelson
