// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/client/api.h"
#include "keelson/controller/work_queue.h"

namespace keelson {

// Work that must be undone before an object may go.
template <ApiType T>
struct Finalizer {
  std::string name;  // "example.com/bucket".
  // For an object that is not being deleted. It gets the object with the finalizer on it.
  std::function<absl::StatusOr<Next>(const Context&, const T&)> apply;
  // For one that is. The object stays until this succeeds: while something is under way, return
  // NotYet. It may be called again after that, and for an object that `apply` never saw.
  std::function<absl::Status(const Context&, const T&)> clean_up;
};

// The body of a reconciler. Adds the finalizer and then calls `apply`; or, once deletion has begun,
// calls `clean_up` and then removes the finalizer. An object that has vanished is a success, and so
// is one whose deletion `object` does not show yet: that change will bring another call.
template <ApiType T>
absl::StatusOr<Next> WithFinalizer(const Context& ctx, const Api<T>& api, const T& object,
                                   const Finalizer<T>& finalizer);

bool HasFinalizer(const ObjectMeta& metadata, std::string_view name);

// Removes it on the server. OK if the finalizer or the object is gone already.
absl::Status RemoveFinalizer(const Context& ctx, const ObjectApi& api, Object seen,
                             std::string_view name);

namespace internal {

absl::StatusOr<Next> RunFinalizer(const Context& ctx, const ObjectApi& api, Object object,
                                  std::string_view name,
                                  const std::function<absl::StatusOr<Next>(const Object&)>& apply,
                                  const std::function<absl::Status(const Object&)>& clean_up);

}  // namespace internal

template <ApiType T>
absl::StatusOr<Next> WithFinalizer(const Context& ctx, const Api<T>& api, const T& object,
                                   const Finalizer<T>& finalizer) {
  return internal::RunFinalizer(
      ctx, api.untyped(), object, finalizer.name,
      [&](const Object& held) { return finalizer.apply(ctx, held.As<T>()); },
      [&](const Object& held) { return finalizer.clean_up(ctx, held.As<T>()); });
}

}  // namespace keelson
