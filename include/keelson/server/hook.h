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
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "keelson/rest/call.h"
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

template <typename R, typename F, typename... Ps>
inline constexpr bool kTakesAllButLast = false;
template <typename R, typename F, typename P>
inline constexpr bool kTakesAllButLast<R, F, P, absl::Time> = std::is_invocable_r_v<R, F&, P>;
template <typename R, typename F, typename P, typename Q>
inline constexpr bool kTakesAllButLast<R, F, P, Q, const rest::Call&> =
    std::is_invocable_r_v<R, F&, P, Q>;

template <typename Pointer>
Pointer FirstOf(Pointer first, const rest::Call& /*call*/) {
  return first;
}

// Shares a callable of any signature. Its members are compiled once, and not for each hook.
class HookHandle {
 public:
  HookHandle();
  HookHandle(const HookHandle& other);
  HookHandle& operator=(const HookHandle& other);
  ~HookHandle();

  explicit operator bool() const { return held_ != nullptr; }

 protected:
  struct Held {
    virtual ~Held();
  };

  void Own(Held* held);
  Held& held() const { return *held_; }

 private:
  std::shared_ptr<Held> held_;
};

// The part of a TypedHook that is the same for every kind. Its caller vouches for the messages'
// type.
template <typename R, typename... Ps>
class UntypedHook : public HookHandle {
 public:
  R operator()(Ps... arguments) const { return static_cast<Callable&>(held()).Run(arguments...); }

 protected:
  struct Callable : Held {
    virtual R Run(Ps... arguments) = 0;
  };
};

}  // namespace internal

template <typename Signature>
class TypedHook;

// Any callable of that signature, or none. One that has no use for the time, or for a Call that
// follows the two objects, may leave out that last parameter. Copies share the callable.
//
// A std::function would compile some thirty functions for each kind and callable; this takes five.
template <typename R, typename First, typename... Rest>
class TypedHook<R(First, Rest...)>
    : public internal::UntypedHook<R, typename internal::Untyped<First>::Type,
                                   typename internal::Untyped<Rest>::Type...> {
 public:
  TypedHook() = default;
  TypedHook(std::nullptr_t) {}

  template <typename F>
    requires(std::is_invocable_r_v<R, F&, First, Rest...> ||
             internal::kTakesAllButLast<R, F, First, Rest...>)
  TypedHook(F callable) {
    if constexpr (!std::is_empty_v<F> && requires { callable == nullptr; }) {
      if (callable == nullptr) return;
    }
    if constexpr (std::is_member_pointer_v<F>) {
      *this = std::mem_fn(callable);
    } else {
      this->Own(new Holder<F>(static_cast<F&&>(callable)));
    }
  }

 private:
  using Callable = typename TypedHook::UntypedHook::Callable;

  template <typename F>
  struct Holder final : Callable {
    explicit Holder(F&& given) : hook(static_cast<F&&>(given)) {}

    R Run(typename internal::Untyped<First>::Type first,
          [[maybe_unused]] typename internal::Untyped<Rest>::Type... rest) override {
      if constexpr (std::is_invocable_v<F&, First, Rest...>) {
        return static_cast<R>(hook(static_cast<First>(first), static_cast<Rest>(rest)...));
      } else if constexpr (sizeof...(Rest) == 1) {
        return static_cast<R>(hook(static_cast<First>(first)));
      } else {
        return static_cast<R>(
            hook(static_cast<First>(first), internal::FirstOf(static_cast<Rest>(rest)...)));
      }
    }

    F hook;
  };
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
