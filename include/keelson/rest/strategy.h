// SPDX-License-Identifier: Apache-2.0
//
// What sets one stored resource apart from the others. Every hook may be left empty. Hooks run on
// many threads at once, under no lock, and again when a write is retried. One that throws fails
// its request with an InternalError.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "keelson/meta/field_error.h"
#include "keelson/meta/validation.h"
#include "keelson/rest/call.h"
#include "keelson/runtime/kind.h"
#include "keelson/runtime/object.h"
#include "keelson/storage/storage.h"

namespace keelson::rest {

enum class WriteOutcome {
  kCommitted,
  kAborted,  // Nothing was stored: a refusal, a retry, a dry run, or a write that changed nothing.
  kUnknown,  // The storage cannot tell, so both the old and the new object may be the stored one.
};

// Ends a reservation. Called exactly once; what it throws is logged and dropped.
using Settle = std::function<void(WriteOutcome outcome)>;

// The rules of a create or an update, with the hooks in the order in which they run. `old` is null
// for a creation. Warnings go to Call::Warn.
struct WriteRules {
  // An update of a missing object creates it.
  bool create_on_update = false;
  // An update may leave out `resourceVersion`, and then replaces whatever is there.
  bool unconditional_update = true;

  // Refuses the write with an error of any reason, before anything is taken or validated.
  std::function<absl::Status(const Call& call, const Object& object, const Object* old)> check;
  // Takes what the object needs from outside, such as an address, and writes it into the object.
  // A dry run must take nothing. The Settle may be empty.
  std::function<absl::StatusOr<Settle>(const Call& call, Object& object, const Object* old,
                                       bool dry_run)>
      reserve;
  // Resets what this write may not set, such as the status, and fills in what is derived.
  std::function<void(const Call& call, Object& object, const Object* old)> prepare;
  // With this hook, `generation` starts at 1 and rises with each update for which it returns true.
  std::function<bool(const Object& object, const Object& old)> raises_generation;
  // The metadata is validated without it.
  std::function<void(const Call& call, const Object& object, const Object* old,
                     FieldErrors& errors)>
      validate;
  // Runs once the object may have been stored, after the Settle and before the caller is answered:
  // not for a write that WriteOutcome calls aborted. What it throws is logged and dropped.
  std::function<void(const Call& call)> after;

  // For a subresource: `validate` is all that its writes must pass. Otherwise they pass the
  // resource's own validation first, and validating admission as an update of the resource if they
  // come with no FinalCheck.
  bool self_contained = false;
};

// Gives the guard of another stored object, such as a namespace, that must stay as it is while
// `object` is created; or refuses. If that has changed by then, it is asked again with `fresh`.
using Anchor = std::function<absl::StatusOr<Storage::Guard>(
    const Call& call, const GroupResource& resource, const Object& object, bool fresh)>;

struct DeleteRules {
  // What becomes of an object's dependents when neither the request nor a finalizer says.
  enum class Dependents {
    kDelete,
    kOrphan,
    kNone,  // It never has any, so a request's propagation policy is ignored.
  };

  // A removal is answered with the object, and not with a Status.
  bool return_object = false;
  Dependents dependents = Dependents::kDelete;

  // Refuses a deletion, or warns of it.
  std::function<absl::Status(const Call& call, const Object& object,
                             const meta::v1::DeleteOptions& request)>
      check;
  // Makes deletion graceful. Gives the seconds for which the object stays; it goes when it is
  // deleted with 0. A negative period counts as 1.
  std::function<std::int64_t(const Object& object, std::optional<std::int64_t> requested)>
      grace_period;
  // With this hook, the first deletion removes nothing and has no grace period. It stores
  // `deletionTimestamp` along with the hook's edits, such as a phase or a finalizer.
  std::function<void(Object& object)> mark;
  // Keeps a deleted object for as long as it returns true, as a finalizer does.
  std::function<bool(const Object& object)> holds;
  // Runs once the object is gone, except after a dry run or an expiry. What it throws is logged
  // and dropped.
  std::function<void(const Call& call, const Object& object)> after;
};

// A field for field selectors.
struct SelectableField {
  std::string path;  // "spec.nodeName".
  std::function<std::string(const Object& object)> value;
};

struct StorageRules {
  // Objects are kept under "<key_prefix>/<prefix>/". Unless set, see KeyPrefixOf.
  std::string prefix;
  // Keep a message as JSON, as Kubernetes keeps custom resources. An Unstructured always is.
  bool json = false;
  // The object vanishes this long after its last change.
  std::optional<absl::Duration> ttl;
  // The other versions that an Unstructured may have been stored in. The verbs give it in that one,
  // to be converted by whoever needs it: see Store::InVersion. In any other version, it is taken
  // to be of the store's own.
  std::vector<std::string> other_versions;

  // An earlier version of a message that has the same fields under the same numbers, such as its
  // last beta. A value stored in it is read as it is, and an update that changes nothing leaves it.
  std::string former_version;

  // Adapt an object to and from its stored form, such as another version. `from_storage` sees
  // JSON of a version that the Scheme lacks as an Unstructured with the stored `apiVersion`, and
  // may run at any later read.
  std::function<absl::Status(Object& object)> to_storage;
  std::function<absl::Status(Object& object)> from_storage;
};

// `rules.prefix` if that is set, and else where kube-apiserver would look for such a kind: under
// the plural in the core group, and for protobuf in a group that has no dot or ends in ".k8s.io";
// under "<group>/<plural>" otherwise.
std::string KeyPrefixOf(const Kind& kind, const StorageRules& rules);

struct Strategy {
  NameRule name_rule = CheckDnsSubdomain;
  bool qualified_finalizers = false;  // As in ObjectMetaRules.
  WriteRules write;
  // What a write by a subresource must pass beside `write.validate`: the rules of the parts that a
  // plain write cannot change, such as the status.
  decltype(WriteRules::validate) validate_other_parts;
  Anchor anchor;
  DeleteRules deletion;
  // Beside `metadata.name` and `metadata.namespace`. A watch is indexed by the first of these that
  // its selector fixes, so put the most telling one first.
  std::vector<SelectableField> fields;
  // False refuses a selector on `metadata.namespace`, as some cluster-scoped kinds do.
  bool selectable_namespace = true;
  StorageRules storage;
};

}  // namespace keelson::rest
