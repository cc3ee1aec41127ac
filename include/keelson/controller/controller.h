// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <concepts>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/controller/cache.h"
#include "keelson/controller/work_queue.h"
#include "keelson/runtime/kind.h"

namespace keelson {

struct ControllerOptions {
  // How many objects are reconciled at once; at least one. One object never has two workers.
  int workers = 1;
  Backoff backoff;
};

// Controller<T> for kinds that are known only at run time, and what every Controller<T> converts
// to; see there. Objects are of their Kind's prototype, or Unstructured when that is null.
struct ObjectController {
  struct Trigger {
    Kind kind;
    std::function<std::vector<ObjectKey>(const Object&)> keys;
  };

  std::string name;
  Kind kind;
  ControllerOptions options;
  std::function<absl::StatusOr<Next>(const Context&, const Object&)> reconcile;
  std::function<absl::Status(const Context&, const ObjectKey&)> on_gone;
  std::vector<Trigger> triggers;

  void Owns(Kind owned);
};

namespace internal {

inline Kind AsUnstructured(Kind kind) {
  kind.prototype = nullptr;
  return kind;
}

}  // namespace internal

// Says how to bring the world in line with each object of type T. A copyable description, which
// does nothing until it is added to a Manager.
//
// The reconciler is called for each object at the start, and again whenever it or something that
// it watches changes. It gets the newest state in the cache, never an event: several changes may
// make one call. If it fails or throws, it is called again with backoff, on the client's clock. Its
// Context ends when the Manager stops or loses the lead. An object that cannot be decoded is
// logged, and is neither reconciled nor gone until it is mended or deleted.
template <ApiType T>
class Controller {
 public:
  using Reconciler = std::function<absl::StatusOr<Next>(const Context&, const T&)>;

  Controller(std::string name, ControllerOptions options, Reconciler reconcile)
    requires MessageType<T>
      : untyped_{std::move(name), KindOf<T>(), options, Untyped(std::move(reconcile))} {}
  // The Kind comes from Discovery.
  Controller(std::string name, Kind kind, ControllerOptions options, Reconciler reconcile)
    requires std::same_as<T, Unstructured>
      : untyped_{std::move(name), internal::AsUnstructured(std::move(kind)), options,
                 Untyped(std::move(reconcile))} {}

  // When a U changes, reconciles the T that is its controlling owner.
  template <MessageType U>
  Controller& Owns() {
    untyped_.Owns(KindOf<U>());
    return *this;
  }
  Controller& Owns(Kind kind) {
    untyped_.Owns(std::move(kind));
    return *this;
  }

  // When a U changes, reconciles the Ts that `keys` names for its old state and for its new one.
  // `keys` runs as a cache's handler does, and must not block.
  template <MessageType U>
  Controller& Watches(std::function<std::vector<ObjectKey>(const U&)> keys) {
    return AddTrigger<U>(KindOf<U>(), std::move(keys));
  }
  Controller& Watches(Kind kind, std::function<std::vector<ObjectKey>(const Unstructured&)> keys) {
    return AddTrigger<Unstructured>(internal::AsUnstructured(std::move(kind)), std::move(keys));
  }

  // Called in the reconciler's place, and retried likewise, for a key whose object is not there: it
  // was deleted, or Owns or Watches named it. An object that is deleted while no controller runs,
  // or replaced at once, goes unnoticed: for cleaning up that must happen, use a finalizer.
  Controller& OnGone(std::function<absl::Status(const Context&, const ObjectKey&)> on_gone) {
    untyped_.on_gone = std::move(on_gone);
    return *this;
  }

  operator ObjectController() const { return untyped_; }

 private:
  static auto Untyped(Reconciler reconcile) {
    return [typed = std::move(reconcile)](const Context& ctx, const Object& object) {
      return typed(ctx, object.As<T>());
    };
  }

  template <ApiType U>
  Controller& AddTrigger(Kind kind, std::function<std::vector<ObjectKey>(const U&)> keys) {
    untyped_.triggers.push_back({std::move(kind), [typed = std::move(keys)](const Object& object) {
                                   return typed(object.As<U>());
                                 }});
    return *this;
  }

  ObjectController untyped_;
};

}  // namespace keelson
