// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <concepts>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/controller/cache.h"
#include "keelson/controller/triggers.h"
#include "keelson/controller/work_queue.h"
#include "keelson/runtime/kind.h"

namespace keelson {

struct ControllerOptions {
  // How many objects are reconciled at once; at least one. One object never has two workers. A
  // Manager's controllers share their threads, and none waits for another.
  int workers = 1;
  Backoff backoff;
  // No object goes longer than this without a reconcile, on the client's clock: for drift that no
  // watch reports, as outside the cluster. Zero or less is never.
  absl::Duration resync = absl::InfiniteDuration();
};

// Controller<T> for kinds that are known only at run time, and what every Controller<T> converts
// to; see there. Objects are of their Kind's prototype, or Unstructured when that is null.
struct ObjectController {
  struct Trigger {
    Kind kind;
    // One of these two: from an object of `kind` to the controller's, or the reverse.
    std::function<std::vector<ObjectKey>(const Object&)> keys;
    std::function<Referents(const Object&)> referents;
    Predicate<Object> when;
  };

  std::string name;
  Kind kind;
  ControllerOptions options;
  std::function<absl::StatusOr<Next>(const Context&, const Object&)> reconcile;
  std::function<absl::Status(const Context&, const ObjectKey&)> on_gone;
  std::vector<Trigger> triggers;
  std::vector<ExternalTrigger> external_triggers;
  std::vector<Predicate<Object>> when;
  std::string finalizer;
  std::function<absl::Status(const Context&, const Object&)> clean_up;

  void Owns(Kind owned, Predicate<Object> counts = nullptr);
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
// make one call. If it fails or throws, it is called again with backoff, on the client's clock; but
// see Terminal and NotYet. Its Context ends when the Manager stops or loses the lead, and has a
// logger that names the controller and the object. An object that cannot be decoded is logged, and
// is neither reconciled nor gone until it is mended or deleted.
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

  // Passes over the updates of a T for which `counts` is false: `When(GenerationChanged)`. If it is
  // called several times, all must hold.
  Controller& When(Predicate<T> counts) {
    untyped_.when.push_back(Untyped<T>(std::move(counts)));
    return *this;
  }

  // When a U changes, reconciles the T that is its controlling owner.
  template <MessageType U>
  Controller& Owns(Predicate<U> counts = nullptr) {
    return Owns(KindOf<U>(), Untyped<U>(std::move(counts)));
  }
  Controller& Owns(Kind kind, Predicate<Object> counts = nullptr) {
    untyped_.Owns(std::move(kind), std::move(counts));
    return *this;
  }

  // When a U is created, changes or goes, reconciles the Ts that refer to it. `names` must depend
  // on the T alone, and not block.
  template <MessageType U>
  Controller& References(std::function<Referents(const T&)> names, Predicate<U> counts = nullptr) {
    return References(KindOf<U>(), std::move(names), Untyped<U>(std::move(counts)));
  }
  Controller& References(Kind kind, std::function<Referents(const T&)> names,
                         Predicate<Object> counts = nullptr) {
    untyped_.triggers.push_back(
        {.kind = std::move(kind),
         .referents =
             [typed = std::move(names)](const Object& object) { return typed(object.As<T>()); },
         .when = std::move(counts)});
    return *this;
  }

  // When a U changes, reconciles the Ts that `keys` names for its old state and for its new one.
  // `keys` runs as a cache's handler does, and must not block.
  template <MessageType U>
  Controller& Watches(std::function<std::vector<ObjectKey>(const U&)> keys,
                      Predicate<U> counts = nullptr) {
    return AddTrigger<U>(KindOf<U>(), std::move(keys), std::move(counts));
  }
  Controller& Watches(Kind kind, std::function<std::vector<ObjectKey>(const Unstructured&)> keys,
                      Predicate<Unstructured> counts = nullptr) {
    return AddTrigger<Unstructured>(internal::AsUnstructured(std::move(kind)), std::move(keys),
                                    std::move(counts));
  }

  Controller& TriggeredBy(ExternalTrigger trigger) {
    untyped_.external_triggers.push_back(std::move(trigger));
    return *this;
  }

  // Puts the finalizer on each object before the reconciler sees it. Once deletion has begun,
  // `clean_up` is called in the reconciler's place, as by WithFinalizer in finalizer.h. It needs
  // the rights to get and patch the objects. A second call replaces the first.
  Controller& Finalizes(std::string finalizer,
                        std::function<absl::Status(const Context&, const T&)> clean_up) {
    untyped_.finalizer = std::move(finalizer);
    untyped_.clean_up = [typed = std::move(clean_up)](const Context& ctx, const Object& object) {
      return typed(ctx, object.As<T>());
    };
    return *this;
  }

  // Called in the reconciler's place, and retried likewise, for a key whose object is not there: it
  // was deleted, or Owns or Watches named it. An object that is deleted while no controller runs,
  // or replaced at once, goes unnoticed: for cleaning up that must happen, use Finalizes.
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
  static Predicate<Object> Untyped(Predicate<U> counts) {
    if (!counts) return nullptr;
    return [typed = std::move(counts)](const Object& before, const Object& after) {
      return typed(before.As<U>(), after.As<U>());
    };
  }

  template <ApiType U>
  Controller& AddTrigger(Kind kind, std::function<std::vector<ObjectKey>(const U&)> keys,
                         Predicate<U> counts) {
    untyped_.triggers.push_back(
        {.kind = std::move(kind),
         .keys = [typed = std::move(keys)](const Object& object) { return typed(object.As<U>()); },
         .when = Untyped<U>(std::move(counts))});
    return *this;
  }

  ObjectController untyped_;
};

}  // namespace keelson
