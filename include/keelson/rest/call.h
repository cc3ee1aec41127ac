// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/base/context.h"
#include "keelson/meta/identifiers.h"
#include "keelson/meta/selector.h"
#include "keelson/meta/user.h"
#include "keelson/meta/v1/types.pb.h"
#include "keelson/runtime/object.h"
#include "keelson/runtime/shared_object.h"

namespace keelson::rest {

// What every verb is told: who asks, about what, and for how long. Valid during the call only.
struct Call {
  Context ctx;
  // Empty for a cluster-scoped resource, and for a list or watch across namespaces.
  std::string namespace_;
  // Empty for a collection.
  std::string name;
  User user;
  // The version in the URL, which may be a view of the resource's own. Empty for a direct call.
  GroupVersion version;
  // Receives what the caller should be warned of. May be null.
  std::vector<std::string>* warnings = nullptr;

  // For a write in a namespace: which of those that have had the name was there before the request
  // was authorized. See ApiServerOptions::identify_namespace.
  std::optional<std::int64_t> namespace_identity;
  // Validating admission, for an update of a stored object that is made on this call's behalf and
  // has no FinalCheck. Empty for a direct call.
  std::function<absl::Status(const GroupResource& resource, const Object& object, const Object& old,
                             bool dry_run)>
      admit_update;
  // Receives what the request's audit event should say. Null unless it is audited.
  std::map<std::string, std::string>* audit_annotations = nullptr;

  // Drops repeats, and all after the first 256.
  void Warn(std::string warning) const;
};

struct GetOptions {
  // The answer is no older than this.
  std::string resource_version;
};

struct ListOptions {
  enum class Match { kUnset, kNotOlderThan, kExact };

  LabelSelector labels;
  FieldSelector fields;
  std::string resource_version;
  Match match = Match::kUnset;
  // A stored value that cannot be decoded is an item that fails when read, and not a failed list.
  bool include_unreadable = false;
  std::int64_t limit = 0;
  std::string continue_token;
};

struct WatchOptions {
  LabelSelector labels;
  FieldSelector fields;
  // Events start after it. Empty and "0" start from the current state.
  std::string resource_version;
  // Whether to begin with an ADDED event per object. Unset: only from the current state. When
  // true, `resource_version` is the oldest state accepted, and with `bookmarks` an annotated
  // bookmark follows the last of those events.
  std::optional<bool> send_initial_events;
  bool bookmarks = false;
};

// The last word on a write, once the resource's own rules have passed. `object` is null for a
// deletion, and `old` for a creation. It runs again when a write is retried.
using FinalCheck = std::function<absl::Status(const Object* object, const Object* old)>;

// Makes the new object from the current one, which is null when there is none. It runs again when
// another writer gets in between.
using Mutation = std::function<absl::StatusOr<Object>(const Object* current)>;

struct CreateOptions {
  bool dry_run = false;
  FinalCheck check;
};

struct UpdateOptions {
  bool dry_run = false;
  // Create a missing object even if the resource does not do so on update, as apply needs.
  bool force_create = false;
  FinalCheck check;
  // The mutation edits the current object. A different uid is then Invalid, where in a whole
  // replacement it is a failed precondition.
  bool patch = false;
};

struct DeleteOptions {
  bool dry_run = false;
  // The grace period, preconditions and propagation policy.
  meta::v1::DeleteOptions request;
  FinalCheck check;
  // If set, it is shown `request` before each `check`, completed as the resource sees fit for that
  // object: with the grace period that it gets, say.
  std::function<void(const meta::v1::DeleteOptions& completed)> before_check;
};

struct ListResult {
  meta::v1::ListMeta metadata;
  std::vector<SharedObject> items;
};

struct UpdateResult {
  SharedObject object;
  bool created = false;
};

struct DeleteResult {
  // What to answer with: the object, or a Status that reports success.
  SharedObject reply;
  // False while a grace period or a finalizer keeps the object.
  bool removed = false;
};

// Puts a sent object in the request's namespace, or in none if that is empty.
//
// BadRequest: it names another.
absl::Status MatchNamespace(const std::string& requested, meta::v1::ObjectMeta& metadata);

}  // namespace keelson::rest
