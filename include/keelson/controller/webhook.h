// SPDX-License-Identifier: Apache-2.0
//
// Your own defaults, validation and conversion for a kind, which an API server calls on each write.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "keelson/base/context.h"
#include "keelson/meta/field_error.h"
#include "keelson/meta/user.h"
#include "keelson/runtime/kind.h"
#include "keelson/runtime/object.h"
#include "keelson/runtime/version.h"

namespace keelson {

// The write that a hook is asked about.
struct WebhookRequest {
  enum class Operation { kCreate, kUpdate, kDelete };

  // Ends when the API server gives up waiting. Its logger names the kind and the object.
  Context ctx;
  Operation operation = Operation::kCreate;
  // The name is empty in `defaults` while the server has yet to generate it.
  ObjectKey key;
  // One of WebhookOptions::subresources, or empty.
  std::string subresource;
  User user;
  // Nothing will be stored, so the hook must change nothing elsewhere.
  bool dry_run = false;
  std::vector<std::string> warnings;

  // The writer is shown `text`, whether the write goes on or not.
  void Warn(std::string text) { warnings.push_back(std::move(text)); }
};

// When the API server calls `defaults` and the validating hooks. Conversion has no options.
struct WebhookOptions {
  enum class FailurePolicy { kFail, kIgnore };

  // A DNS label, to tell several webhooks of one kind apart.
  std::string name;
  // What becomes of a write when the webhook is away or late. A refusal holds under both.
  FailurePolicy failure_policy = FailurePolicy::kFail;
  // From 1 to 30 seconds; rounded up to whole ones.
  absl::Duration timeout = absl::Seconds(10);
  // By the labels of the object's namespace: "team=a,stage in (test,prod)". Empty is all.
  //
  // Unset is all too, but for the kinds that a webhook's own pods need in order to come back: Pods,
  // ReplicaSets, Deployments, Endpoints, EndpointSlices and Leases. Those are left alone in
  // kube-system, in kube-node-lease and in the namespace of the webhook's Service.
  std::optional<std::string> namespace_selector;
  // By the labels of the object, before or after the write. Whoever writes it chooses those.
  std::string object_selector;
  // Whether `defaults` runs on updates too. Turn it off for what cannot change later, such as a
  // Pod's containers.
  bool default_updates = true;
  // Writes to these are seen too: "status". Each must take the kind itself, which "scale" does not.
  std::vector<std::string> subresources;
};

// What every Webhook<T> converts to; see there. Objects are of their Kind's prototype, or
// Unstructured when that is null.
struct ObjectWebhook {
  using Defaults = std::function<absl::Status(Object&, const Object* old, WebhookRequest&)>;
  using Validate =
      std::function<absl::Status(const Object&, const Object* old, FieldErrors&, WebhookRequest&)>;
  using ValidateDelete = std::function<absl::Status(const Object&, WebhookRequest&)>;

  Kind kind;
  Defaults defaults;
  Validate validate;
  ValidateDelete validate_delete;
  std::vector<VersionDefinition> versions;
  WebhookOptions options;
};

namespace internal {

template <typename F, typename... Arguments>
absl::Status CallWebhookHook(const F& hook, Arguments&&... arguments) {
  if constexpr (std::is_void_v<std::invoke_result_t<const F&, Arguments...>>) {
    hook(std::forward<Arguments>(arguments)...);
    return absl::OkStatus();
  } else {
    return hook(std::forward<Arguments>(arguments)...);
  }
}

template <ApiType T>
const T* AsOrNull(const Object* object) {
  return object == nullptr ? nullptr : &object->As<T>();
}

// Each of these calls a hook with those of the arguments that it takes.
template <ApiType T, typename F>
struct DefaultsCall {
  absl::Status operator()(Object& object, const Object* old, WebhookRequest& request) const {
    if constexpr (std::invocable<const F&, T&, const T*, WebhookRequest&>) {
      return CallWebhookHook(hook, object.As<T>(), AsOrNull<T>(old), request);
    } else if constexpr (std::invocable<const F&, T&, WebhookRequest&>) {
      return CallWebhookHook(hook, object.As<T>(), request);
    } else {
      return CallWebhookHook(hook, object.As<T>());
    }
  }
  F hook;
};

template <ApiType T, typename F>
struct ValidateCall {
  absl::Status operator()(const Object& object, const Object* old, FieldErrors& errors,
                          WebhookRequest& request) const {
    if constexpr (std::invocable<const F&, const T&, const T*, FieldErrors&, WebhookRequest&>) {
      return CallWebhookHook(hook, object.As<T>(), AsOrNull<T>(old), errors, request);
    } else if constexpr (std::invocable<const F&, const T&, FieldErrors&>) {
      return CallWebhookHook(hook, object.As<T>(), errors);
    } else {
      return CallWebhookHook(hook, object.As<T>(), AsOrNull<T>(old), errors);
    }
  }
  F hook;
};

template <ApiType T, typename F>
struct ValidateDeleteCall {
  absl::Status operator()(const Object& object, WebhookRequest& request) const {
    if constexpr (std::invocable<const F&, const T&, WebhookRequest&>) {
      return CallWebhookHook(hook, object.As<T>(), request);
    } else {
      return CallWebhookHook(hook, object.As<T>());
    }
  }
  F hook;
};

// Takes a function or a lambda, as a std::function does.
template <typename Untyped, template <ApiType, typename> class Call, ApiType T>
struct WebhookHook {
  WebhookHook() = default;
  WebhookHook(std::nullptr_t) {}
  template <typename F>
  WebhookHook(F hook) {
    if constexpr (!std::is_empty_v<F> && requires { hook == nullptr; }) {
      if (hook == nullptr) return;
    }
    untyped = Call<T, F>{std::move(hook)};
  }

  Untyped untyped;
};

}  // namespace internal

// The webhooks of the kind T, be it your own, a built-in one or Unstructured. A copyable
// description, which does nothing until it is added to a Manager or a WebhookHandler.
//
//   Webhook<Widget>{.defaults = DefaultWidget, .validate = ValidateWidget}
//
// Every hook may be left empty, and runs on many threads at once. It returns nothing, or an
// absl::Status, whose error refuses the write and is what the writer gets. One that throws is
// logged, and refuses that write with InternalError. `old` is null for a creation. Writes in other
// versions are converted to T first. An object that does not decode as T is refused, as is an
// update from one.
//
// No hook keeps an object from going by what was wrong with it already. When an update only removes
// finalizers from an object that is being deleted, `defaults` does not run, the object need not
// decode, and what `validate` also says of an update that changes nothing is forgiven.
template <ApiType T>
struct Webhook {
  // For Unstructured, from Discovery; or for a message that also serves another kind or version
  // than the one it declares.
  Kind kind;

  // (T&), (T&, WebhookRequest&) or (T&, const T* old, WebhookRequest&).
  //
  // Only what it changes is written. Fields that T does not know stay with the message that holds
  // them, also when that is an item that moves in its list.
  internal::WebhookHook<ObjectWebhook::Defaults, internal::DefaultsCall, T> defaults;

  // (const T&, FieldErrors&), (const T&, const T* old, FieldErrors&) or
  // (const T&, const T* old, FieldErrors&, WebhookRequest&).
  //
  // Runs on creations and updates, after all defaults. Any field error refuses the write as
  // Invalid.
  internal::WebhookHook<ObjectWebhook::Validate, internal::ValidateCall, T> validate;

  // (const T&) or (const T&, WebhookRequest&). Without it, deletions never wait for the webhook.
  internal::WebhookHook<ObjectWebhook::ValidateDelete, internal::ValidateDeleteCall, T>
      validate_delete;

  // The CRD's other versions, each a Version<V, T>; T must be the one that it stores.
  //
  // What V cannot show travels with the object in the annotation "keelson/hidden-fields", which is
  // never stored. So, as with a Resource<T>, a write through V changes only what differs from V's
  // view; a list that has no keys is replaced if it differs at all. These are the limits:
  //
  // - A writer that drops the annotation, as by replacing the object with one from a file, erases
  //   what V cannot show. One that edits it can set those fields, unchecked by T's schema though
  //   not by `validate`.
  // - What V holds and T cannot is not stored.
  // - An object cannot be read in V if its annotations would then pass Kubernetes' 256 KiB.
  std::vector<VersionDefinition> versions;

  WebhookOptions options;

  operator ObjectWebhook() const {
    ObjectWebhook untyped{kind,     defaults.untyped, validate.untyped, validate_delete.untyped,
                          versions, options};
    untyped.kind.prototype = nullptr;
    if constexpr (MessageType<T>) {
      if (kind.gvk.kind.empty()) untyped.kind = KindOf<T>();
      untyped.kind.prototype = &T::default_instance();
    }
    return untyped;
  }
};

}  // namespace keelson
