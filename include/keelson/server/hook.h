// SPDX-License-Identifier: Apache-2.0
//
// How a Resource<T> holds your functions. Give it a function or a lambda, as you would a
// std::function: these types need not be named.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "keelson/runtime/object.h"

namespace keelson {
namespace internal {

// A hook's parameter, with any message as a plain Message.
template <typename P>
struct Untyped {
  using Type = P;
};
template <MessageType T>
struct Untyped<T&> {
  using Type = google::protobuf::Message&;
};
template <MessageType T>
struct Untyped<const T&> {
  using Type = const google::protobuf::Message&;
};
template <MessageType T>
struct Untyped<const T*> {
  using Type = const google::protobuf::Message*;
};

// The part of a TypedHook that is the same for every kind. Its caller vouches for the messages'
// type.
template <typename R, typename... Ps>
class UntypedHook {
 public:
  explicit operator bool() const { return run_ != nullptr; }
  R operator()(Ps... arguments) const {
    return run_(large_ != nullptr ? large_.get() : small_, arguments...);
  }

 protected:
  void Own(void* callable, void (*destroy)(void*)) { large_.reset(callable, destroy); }

  R (*run_)(void* callable, Ps...) = nullptr;
  alignas(void*) mutable std::byte small_[sizeof(void*)] = {};
  std::shared_ptr<void> large_;
};

}  // namespace internal

template <typename Signature>
class TypedHook;

// Any callable of that signature, or none. One that has no use for the time may leave out that
// parameter. Copies may share the callable.
//
// A std::function would compile some thirty functions for each kind and callable; this takes two.
template <typename R, typename First, typename... Rest>
class TypedHook<R(First, Rest...)>
    : public internal::UntypedHook<R, typename internal::Untyped<First>::Type,
                                   typename internal::Untyped<Rest>::Type...> {
 public:
  TypedHook() = default;
  TypedHook(std::nullptr_t) {}

  template <typename F>
    requires(std::is_invocable_r_v<R, F&, First, Rest...> ||
             (std::same_as<void(Rest...), void(absl::Time)> && std::is_invocable_r_v<R, F&, First>))
  TypedHook(F callable) {
    if constexpr (!std::is_empty_v<F> && requires { callable == nullptr; }) {
      if (callable == nullptr) return;
    }
    if constexpr (std::is_member_pointer_v<F>) {
      *this = std::mem_fn(callable);
    } else if constexpr (std::is_trivially_copyable_v<F> && sizeof(F) <= sizeof(void*)) {
      ::new (this->small_) F(static_cast<F&&>(callable));
      this->run_ = Run<F>;
    } else {
      this->Own(new F(std::move(callable)), [](void* owned) { delete static_cast<F*>(owned); });
      this->run_ = Run<F>;
    }
  }

 private:
  template <typename F>
  static R Run(void* callable, typename internal::Untyped<First>::Type first,
               [[maybe_unused]] typename internal::Untyped<Rest>::Type... rest) {
    F& hook = *static_cast<F*>(callable);
    if constexpr (std::is_invocable_v<F&, First, Rest...>) {
      return static_cast<R>(hook(static_cast<First>(first), static_cast<Rest>(rest)...));
    } else {
      return static_cast<R>(hook(static_cast<First>(first)));
    }
  }
};

// A list of items that each pair a label with a hook. It keeps them as `Kept`, which is the same
// for every kind.
template <typename Item, typename Kept>
class HookList {
 public:
  HookList() = default;
  HookList(std::initializer_list<Item> items) {
    for (const Item& item : items) push_back(item);
  }
  HookList(const std::vector<Item>& items) {
    for (const Item& item : items) push_back(item);
  }

  void push_back(const Item& item) {
    const auto& [label, hook] = item;
    kept_.push_back({label, hook});
  }
  const std::vector<Kept>& kept() const { return kept_; }

 private:
  std::vector<Kept> kept_;
};

}  // namespace keelson
