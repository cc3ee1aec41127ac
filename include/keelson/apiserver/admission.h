// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/apiserver/auth.h"
#include "keelson/base/value.h"
#include "keelson/meta/identifiers.h"
#include "keelson/rest/call.h"
#include "keelson/rest/strategy.h"
#include "keelson/runtime/kind.h"
#include "keelson/runtime/object.h"

namespace keelson {

// One way in which a resource or a subresource is served.
struct ServedVersion {
  GroupVersionResource resource;
  // On the wire: a Scale for "scale", and PodProxyOptions for a pod's "proxy".
  GroupVersionKind kind;

  bool operator==(const ServedVersion&) const = default;
};

// A request as its caller spoke it, for admission that shows it to others, as webhooks and policies
// do. Nothing is worked out until it is asked for. Thread-safe, but for Read.
class AdmissionOrigin {
 public:
  // The version in the URL. For one with a rest::Dialect, the service's own.
  virtual ServedVersion requested() const = 0;
  // Every version that serves the same objects by the same subresource, the requested one too.
  virtual std::vector<ServedVersion> equivalents() const = 0;
  virtual bool namespaced() const = 0;
  // The JSON form of the CreateOptions, UpdateOptions or DeleteOptions that go with the operation.
  // Null for kConnect.
  virtual Value options() const = 0;

  // The JSON form of one of the request's objects in one of those versions. A conversion may block,
  // as long as the call's context lasts, and its error is passed on.
  virtual absl::StatusOr<Value> Show(const Object& object, const ServedVersion& version) const = 0;
  // The reverse, for an `edited` form of `object`: pruned, defaulted and converted. Malformed
  // `managedFields` are put back as `object` has them, with a warning.
  //
  // InternalError: it does not fit the version's kind. BadRequest, Invalid: it has left the
  // namespace or the name in the URL.
  virtual absl::StatusOr<Object> Read(const Value& edited, const ServedVersion& version,
                                      const Object& object) const = 0;

  // Asks the server's authorizer. It may block.
  virtual Decision Authorize(const User& user, const Access& access) const = 0;

  // The resource that serves a kind in that version, and can be got and listed; or null.
  virtual const Kind* FindResource(const GroupVersionKind& kind) const = 0;
  // The JSON forms of its objects, read on the server's own behalf: the one that `key` names, if it
  // exists, or with no name those in its namespace that `labels` selects. Unless `current`, they
  // may lag behind another server's writes. It may block, and passes on the service's errors.
  virtual absl::StatusOr<std::vector<Value>> Fetch(const Kind& resource, const ObjectKey& key,
                                                   const LabelSelector& labels,
                                                   bool current) const = 0;

 protected:
  ~AdmissionOrigin() = default;
};

// A write or a connection that has been authorized. Valid during the call only.
struct AdmissionRequest {
  enum Operation { kCreate, kUpdate, kDelete, kConnect };

  // By its effect: a PUT that creates is kCreate.
  Operation operation;
  // The caller, the context and the names in the URL. Warn through it.
  const rest::Call& call;
  // The same through every view of a resource. For a subresource, the parent.
  const GroupResource& resource;
  std::string_view subresource;
  // Nothing will be stored, so have no side effects.
  bool dry_run = false;
  // The object as it stands. Null for kCreate and kConnect.
  const Object* old = nullptr;
  // Never null in a request that an API server makes.
  const AdmissionOrigin* origin = nullptr;
  // Rises each time that the write is tried again because `old` has changed meanwhile.
  int attempt = 1;
  // Runs the Mutate of each Admission that comes before this one, once more. Set only in Mutate,
  // and not within such a run.
  std::function<absl::Status(Object& object)> reinvoke_earlier;
  // Asks to be told what became of the write, before its caller is answered or it is judged again.
  // The call's context may have ended by then. Set only in Validate of a create or an update, and
  // not for one that a service makes on the side.
  std::function<void(rest::Settle settle)> on_outcome;
};

// The Forbidden that refuses a new object in a namespace that is being deleted. Controllers look
// for its cause, and stop trying.
absl::Status NamespaceTerminatingError(const GroupResource& resource, const ObjectMeta& object,
                                       const std::string& namespace_name);

// A say in every write and connection. Objects are of the kind that the resource's service takes,
// whichever version the caller speaks. Each operation has a mutating phase and then a validating
// one, and a phase asks every Admission in turn.
//
// Called on many threads at once, under no lock, and again when a write is retried; may block. An
// error, such as ForbiddenError, refuses the request and is what the caller gets.
class Admission {
 public:
  virtual ~Admission() = default;

  // Edits the object of a create or an update, after defaulting and before validation. If it comes
  // before the mutating webhooks and one of those changes the object, it is called once more, and
  // should then find its own work done.
  virtual absl::Status Mutate(const AdmissionRequest& /*request*/, Object& /*object*/) {
    return absl::OkStatus();
  }

  // Judges the object as it will be stored, once the resource's own rules have passed. `object`
  // is null for kDelete, which comes once for each object of a collection.
  virtual absl::Status Validate(const AdmissionRequest& /*request*/, const Object* /*object*/) {
    return absl::OkStatus();
  }

  // The mutating phase of kDelete, which has nothing to edit.
  virtual absl::Status MutateDelete(const AdmissionRequest& /*request*/) {
    return absl::OkStatus();
  }

  // The two phases of kConnect, which comes to no other method. `options` is the JSON form of what
  // stands for the connection, such as PodProxyOptions, whose `path` may be edited.
  virtual absl::Status MutateConnect(const AdmissionRequest& /*request*/, Value& /*options*/) {
    return absl::OkStatus();
  }
  virtual absl::Status ValidateConnect(const AdmissionRequest& /*request*/,
                                       const Value& /*options*/) {
    return absl::OkStatus();
  }
};

}  // namespace keelson
