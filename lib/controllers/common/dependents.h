// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "controllers/common/synced.h"
#include "keelson/controller/controller.h"
#include "keelson/meta/selector.h"

namespace keelson::controllers {

void DropFinalizer(ObjectMeta& metadata, std::string_view name);

// Nothing for a selector that is malformed or empty, which owns nothing.
std::optional<LabelSelector> OwnersSelector(const meta::v1::LabelSelector& selector);
std::optional<LabelSelector> OwnersSelector(const StringMap& selector);

// Dependents<Owner, T> for any two kinds.
class ObjectDependents {
 public:
  using Test = absl::FunctionRef<bool(const Object&)>;
  using SelectorOf = std::optional<LabelSelector> (*)(const Object& owner);

  ObjectDependents(Manager& manager, const Kind& owner, SyncedObjects dependents,
                   std::string finalizer = "");

  absl::StatusOr<SharedList<Object>> Of(const ObjectMeta& owner) const;
  absl::StatusOr<SharedList<Object>> Claim(const Context& ctx, const ObjectMeta& owner,
                                           const std::optional<LabelSelector>& selector,
                                           Test belongs, Test is_adoptable) const;
  void Trigger(ObjectController& controller, SelectorOf selector_of) const;

 private:
  absl::Status CheckAlive(const Context& ctx, const ObjectMeta& owner) const;

  SyncedObjects dependents_;
  ObjectApi owners_;
  ObjectCache cached_owners_;
  ObjectIndex by_claim_;
  std::string finalizer_;
};

// The Ts that Owners control, and their adoption and release.
template <MessageType Owner, MessageType T>
class Dependents : public Synced<T> {
 public:
  // A T gets `finalizer`, if there is one, as it is adopted, and loses it as it is let go.
  explicit Dependents(Manager& manager, std::string finalizer = "")
      : Synced<T>(manager),
        claims_(manager, KindOf<Owner>(), this->untyped(), std::move(finalizer)) {}

  // In order of name, the terminating ones too.
  absl::StatusOr<SharedList<T>> Of(const Owner& owner) const {
    return internal::Typed<T>(claims_.Of(owner.metadata()));
  }

  // Likewise, once it has adopted those without a controller that match its `spec.selector` and
  // belong, and has let go of its own that do not. If it is terminating, it does neither.
  absl::StatusOr<SharedList<T>> Claim(const Context& ctx, const Owner& owner,
                                      absl::FunctionRef<bool(const T&)> belongs = Any,
                                      absl::FunctionRef<bool(const T&)> is_adoptable = Any) const {
    return internal::Typed<T>(claims_.Claim(
        ctx, owner.metadata(), OwnersSelector(owner.spec().selector()),
        [belongs](const Object& object) { return belongs(object.As<T>()); },
        [is_adoptable](const Object& object) { return is_adoptable(object.As<T>()); }));
  }

  // Has `controller` reconcile an Owner when a T changes that it controls, or would adopt.
  void Trigger(ObjectController& controller) const {
    claims_.Trigger(controller, [](const Object& owner) {
      return OwnersSelector(owner.As<Owner>().spec().selector());
    });
  }

  static bool Any(const T& /*object*/) { return true; }

 private:
  ObjectDependents claims_;
};

}  // namespace keelson::controllers
