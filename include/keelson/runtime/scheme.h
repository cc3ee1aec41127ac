// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/runtime/kind.h"
#include "keelson/runtime/object.h"

namespace keelson {

// A set of kinds, with their defaults and the conversions between their versions.
//
// An immutable, thread-safe handle; copies share. The default one knows only the kinds of the API
// machinery itself: Status, List, DeleteOptions and the like.
class Scheme {
 public:
  class Builder;

  Scheme();

  // Null when not registered. Valid as long as a copy of this scheme lives.
  const Kind* Find(const GroupVersionKind& gvk) const;
  // In the order of registration, which is the order of preference.
  const std::vector<Kind>& kinds() const;

  // Applies the defaults that a message's fields declare, and then the kind's hooks.
  void Default(Object& object) const;

  // The object in another version; the object itself if it already is a `to`.
  //
  // BadRequest: no conversion is registered. InternalError: the hook threw. Otherwise the hook's
  // own error.
  absl::StatusOr<Object> Convert(Object object, const GroupVersionKind& to) const;
  // Whether Convert has a way from the one to the other.
  bool CanConvert(const GroupVersionKind& from, const GroupVersionKind& to) const;

 private:
  struct State;
  explicit Scheme(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
};

// Hooks run on any thread, perhaps on several at once.
class Scheme::Builder {
 public:
  using Defaulter = std::function<void(Object&)>;
  // `to` starts empty.
  using Converter = std::function<absl::Status(const Object& from, Object& to)>;

  // Starts with all that `base` holds.
  explicit Builder(const Scheme& base = Scheme());

  // Adding a kind again changes nothing.
  Builder& Add(Kind kind);
  template <MessageType T>
  Builder& Add() {
    return Add(KindOf<T>());
  }
  // All that `other` holds. Its hooks replace any here for the same kinds.
  Builder& Add(const Scheme& other);
  // Every kind that a .proto file declares: `AddFile(*Widget::descriptor()->file())`.
  Builder& AddFile(const google::protobuf::FileDescriptor& file);

  Builder& AddDefaults(const GroupVersionKind& gvk, Defaulter defaulter);
  template <MessageType T>
  Builder& AddDefaults(std::function<void(T&)> defaulter) {
    return Add<T>().AddDefaults(
        KindOf<T>().gvk, [hook = std::move(defaulter)](Object& object) { hook(object.As<T>()); });
  }

  // One direction. Versions with no conversion of their own convert through one that has both.
  Builder& AddConversion(const GroupVersionKind& from, const GroupVersionKind& to,
                         Converter converter);
  template <MessageType From, MessageType To>
  Builder& AddConversion(std::function<absl::Status(const From&, To&)> converter) {
    return Add<From>().template Add<To>().AddConversion(
        KindOf<From>().gvk, KindOf<To>().gvk,
        [hook = std::move(converter)](const Object& from, Object& to) {
          return hook(from.As<From>(), to.As<To>());
        });
  }

  // InvalidArgument: a message that is no kind or that keelson_add_types would refuse, two types
  // for one kind, or a hook for a kind that was not added.
  absl::StatusOr<Scheme> Build() const;

 private:
  State& Edit();

  std::shared_ptr<State> state_;
};

}  // namespace keelson
