// SPDX-License-Identifier: Apache-2.0
//
// What an object can do beside being stored, for Resource<T>::subresources. A request is authorized
// as RESOURCE/NAME, and gets 404 unless the object exists. The functions run on many threads at
// once, and may block. Their errors, those of keelson/meta/errors.h, are what the caller gets.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/worker_stream.h"
#include "keelson/rest/connector.h"
#include "keelson/rest/route.h"

namespace keelson {

// Of one subresource, more streams or connections at once are refused with 429.
inline constexpr std::size_t kMaxOpenStreams = 1024;

// The services of the resource that has a subresource.
struct SubresourceParent {
  Kind kind;
  std::shared_ptr<rest::Getter> getter;
  std::shared_ptr<rest::Updater> updater;         // Null if it cannot be written.
  std::shared_ptr<rest::Updater> status_updater;  // Null if it has no `status` subresource.
  Scheme scheme;
};

struct SubresourceDefinition {
  GroupVersionKind parent;
  // Gives all of the route but its `resource`.
  std::function<absl::StatusOr<rest::Route>(const SubresourceParent& parent)> make_route;
};

namespace internal {

struct UntypedTarget {
  absl::Status Update(bool status, absl::FunctionRef<absl::Status(Object&)> edit) const;

  const SubresourceParent& parent;
  const rest::Call& call;
  const Object& object;
};
using UntypedAction = std::function<absl::StatusOr<Object>(const UntypedTarget&, const Object&)>;
using UntypedOpener =
    std::function<absl::StatusOr<http::StreamWork>(const UntypedTarget&, const Value&)>;

SubresourceDefinition DefineAction(const Kind& parent, std::string name, const Kind& body,
                                   const Kind& reply, UntypedAction run);
// With no `protocol`, it is text.
SubresourceDefinition DefineStream(const Kind& parent, std::string name, std::string protocol,
                                   const std::vector<rest::ConnectParameter>& parameters,
                                   UntypedOpener open);

}  // namespace internal

// The object that a request names, as it stood when that came. Valid during the call only.
template <MessageType T>
class Target {
 public:
  explicit Target(const internal::UntypedTarget& target) : target_(target) {}

  const T& operator*() const { return target_.object.template As<T>(); }
  const T* operator->() const { return &**this; }
  // The caller, the context, and the way to warn.
  const rest::Call& call() const { return target_.call; }

  // Each stores what `edit` makes of the latest object, calling it again after a lost race. The
  // write needs no permission of the caller's, and passes the resource's rules and validating
  // admission.
  //
  // Conflict: the object has been replaced by a namesake.
  // MethodNotAllowed: the resource cannot be written so.
  absl::Status Update(absl::FunctionRef<absl::Status(T&)> edit) const {
    return target_.Update(false, [edit](Object& object) { return edit(object.As<T>()); });
  }
  absl::Status UpdateStatus(absl::FunctionRef<absl::Status(T&)> edit) const {
    return target_.Update(true, [edit](Object& object) { return edit(object.As<T>()); });
  }

 private:
  const internal::UntypedTarget& target_;
};

// POST .../NAME. The Body, a kind that needs no plural, has passed its declared checks and
// admission, and has its defaults; it may be left out. A dry run goes that far, and does not call
// `run`.
template <MessageType T, MessageType Body, MessageType Reply = Body>
SubresourceDefinition Action(
    std::string name,
    std::type_identity_t<std::function<absl::StatusOr<Reply>(const Target<T>&, const Body&)>> run) {
  return internal::DefineAction(
      KindOf<T>(), std::move(name), KindOf<Body>(), KindOf<Reply>(),
      [typed = std::move(run)](const internal::UntypedTarget& target,
                               const Object& body) -> absl::StatusOr<Object> {
        KEELSON_ASSIGN_OR_RETURN(Reply reply, typed(Target<T>(target), body.As<Body>()));
        return Object(std::move(reply));
      });
}

// Refuses a request, or gives the work that serves it. `options` has a member for each parameter
// that was given. The work runs later, on a thread of its own, so it must copy what it needs; its
// context ends when the client leaves or the server stops, and its error breaks the response off.
template <MessageType T>
using StreamOpener =
    std::function<absl::StatusOr<http::StreamWork>(const Target<T>&, const Value& options)>;

// GET .../NAME, answered with text for as long as the work writes it, as a pod's log is.
template <MessageType T>
SubresourceDefinition TextStream(std::string name,
                                 const std::vector<rest::ConnectParameter>& parameters,
                                 StreamOpener<T> open) {
  return internal::DefineStream(
      KindOf<T>(), std::move(name), "", parameters,
      [typed = std::move(open)](const internal::UntypedTarget& target, const Value& options) {
        return typed(Target<T>(target), options);
      });
}

// A request to .../NAME that upgrades to `protocol`, as a pod's exec does. It takes the verb
// `create`, and passes admission as a connection. With "websocket", each Read and each Queue is one
// message; with any other, they are the connection's bytes.
template <MessageType T>
SubresourceDefinition Upgrade(std::string name, std::string protocol,
                              const std::vector<rest::ConnectParameter>& parameters,
                              StreamOpener<T> open) {
  return internal::DefineStream(
      KindOf<T>(), std::move(name), std::move(protocol), parameters,
      [typed = std::move(open)](const internal::UntypedTarget& target, const Value& options) {
        return typed(Target<T>(target), options);
      });
}

}  // namespace keelson
