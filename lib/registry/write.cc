// SPDX-License-Identifier: Apache-2.0
#include "registry/write.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "base/random.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/time.h"
#include "keelson/meta/validation.h"
#include "keelson/runtime/diff.h"
#include "keelson/runtime/unknown_fields.h"
#include "registry/delete.h"
#include "registry/failures.h"

namespace keelson::registry {
namespace {

constexpr int kNameAttempts = 8;
constexpr std::size_t kMaxNamePrefix = 58;

// One try at a write. However it ends, the hooks that wait for its outcome are told.
class WriteAttempt {
 public:
  WriteAttempt(const Backend& backend, const rest::WriteRules& rules, const rest::Call& call,
               const Transaction& transaction)
      : backend_(backend), rules_(rules), call_(call), transaction_(transaction) {}
  WriteAttempt(const WriteAttempt&) = delete;
  WriteAttempt& operator=(const WriteAttempt&) = delete;
  ~WriteAttempt() {
    const rest::WriteOutcome outcome = transaction_.outcome();
    if (settle_) backend_.RunLoggingExceptions([&] { settle_(outcome); });
    if (rules_.after && outcome != rest::WriteOutcome::kAborted) {
      backend_.RunLoggingExceptions([this] { rules_.after(call_); });
    }
  }

  absl::Status Reserve(Object& object, const Object* old) {
    if (rules_.reserve) {
      KEELSON_ASSIGN_OR_RETURN(settle_, rules_.reserve(call_, object, old, transaction_.dry_run()));
    }
    return absl::OkStatus();
  }

 private:
  const Backend& backend_;
  const rest::WriteRules& rules_;
  const rest::Call& call_;
  const Transaction& transaction_;
  rest::Settle settle_;
};

// Makes sure that a caller's object is of the store's kind and in the request's namespace.
absl::Status Accept(const Kind& kind, const rest::Call& call, Object& object) {
  if (object.empty() || object.gvk() != kind.gvk ||
      (object.message() == nullptr) != (kind.prototype == nullptr)) {
    return BadRequestError(Cat("the object provided is not a ", kind.gvk.ToString()));
  }
  return rest::MatchNamespace(kind.namespaced ? call.namespace_ : "", *object.mutable_metadata());
}

void SetSystemFields(absl::Time now, ObjectMeta& metadata) {
  metadata.set_uid(RandomUid());
  *metadata.mutable_creation_timestamp() = MakeTime(now);
  metadata.clear_deletion_timestamp();
  metadata.clear_deletion_grace_period_seconds();
}

// Those that an update sets where it may not are left for validation to refuse.
void KeepSystemFields(const ObjectMeta& old, ObjectMeta& metadata) {
  metadata.set_resource_version(old.resource_version());
  metadata.set_generation(old.generation());
  if (metadata.uid().empty()) metadata.set_uid(old.uid());
  *metadata.mutable_creation_timestamp() = old.creation_timestamp();
  if (old.has_deletion_timestamp()) {
    *metadata.mutable_deletion_timestamp() = old.deletion_timestamp();
  } else if (IsUnset(metadata.deletion_timestamp())) {
    metadata.clear_deletion_timestamp();
  }
  if (old.has_deletion_grace_period_seconds() && !metadata.has_deletion_grace_period_seconds()) {
    metadata.set_deletion_grace_period_seconds(old.deletion_grace_period_seconds());
  }
}

bool OnlyRemovesFinalizers(const ObjectMeta& metadata, const ObjectMeta& old) {
  auto next = metadata.finalizers().begin();
  for (const std::string& finalizer : old.finalizers()) {
    if (next != metadata.finalizers().end() && *next == finalizer) ++next;
  }
  return next == metadata.finalizers().end();
}

void SetGeneration(const rest::WriteRules& rules, Object& object, const Object* old) {
  if (!rules.raises_generation) return;
  if (old == nullptr) {
    object.mutable_metadata()->set_generation(1);
  } else if (old->metadata().generation() < INT64_MAX && rules.raises_generation(object, *old)) {
    object.mutable_metadata()->set_generation(old->metadata().generation() + 1);
  }
}

// A field manager cannot know that the resource's rules will undo its change, and the time that it
// recorded must not be the only thing that a write changes.
void UndoIdleTimestamps(const Object& old, Object& object) {
  const auto& before = old.metadata().managed_fields();
  auto& entries = *object.mutable_metadata()->mutable_managed_fields();
  const auto same_time = [](const auto& a, const auto& b) {
    return a.time().seconds() == b.time().seconds();
  };
  if (entries.size() != before.size() ||
      std::equal(entries.begin(), entries.end(), before.begin(), same_time)) {
    return;
  }
  auto recorded = entries;
  for (int i = 0; i < entries.size(); ++i) {
    entries[i].clear_time();
    if (before[i].has_time()) *entries[i].mutable_time() = before[i].time();
  }
  if (!Equal(object.metadata(), old.metadata()) || !Equal(object, old)) entries.Swap(&recorded);
}

// The steps that a create and an update share, for one request.
class Writer {
 public:
  Writer(const Backend& backend, const rest::WriteRules& rules, const rest::Call& call,
         const rest::FinalCheck& check)
      : backend_(backend), kind_(backend.kind()), rules_(rules), call_(call), check_(check) {}

  absl::StatusOr<SharedObject> Create(Object object, bool dry_run) const {
    const std::string name = object.metadata().name();
    // Validation has passed the name and the namespace before the key is used.
    const std::string key = backend_.stored().Prefix(call_.namespace_) + name;
    Transaction transaction(backend_, call_, key, dry_run);
    absl::StatusOr<SharedObject> created = Insert(transaction, std::move(object));
    if (created.ok() || !transaction.lost_race()) return created;
    const absl::Status taken = AlreadyExistsError(ResourceOf(kind_, call_), name);
    return IsBeingDeleted(key) ? Reworded(taken, "object is being deleted: ", "") : taken;
  }

  absl::StatusOr<rest::UpdateResult> Update(Transaction& transaction, const rest::Mutation& mutate,
                                            const rest::UpdateOptions& options) const {
    if (transaction.current() == nullptr) {
      if (!rules_.create_on_update && !options.force_create) {
        return NotFoundError(ResourceOf(kind_, call_), call_.name);
      }
      KEELSON_ASSIGN_OR_RETURN(Object object, Mutate(mutate, nullptr));
      KEELSON_RETURN_IF_ERROR(CheckUid(object.metadata(), ""));
      object.mutable_metadata()->clear_resource_version();
      KEELSON_ASSIGN_OR_RETURN(SharedObject created, Insert(transaction, std::move(object)));
      return rest::UpdateResult{std::move(created), /*created=*/true};
    }
    KEELSON_ASSIGN_OR_RETURN(const Object old, transaction.Read());
    KEELSON_ASSIGN_OR_RETURN(Object object, Mutate(mutate, &old));
    if (!options.patch) KEELSON_RETURN_IF_ERROR(CheckUid(object.metadata(), old.metadata().uid()));
    KEELSON_RETURN_IF_ERROR(
        CheckVersion(object.metadata(), transaction.current()->record()->modified));
    KEELSON_ASSIGN_OR_RETURN(SharedObject updated, Replace(transaction, std::move(object), old));
    return rest::UpdateResult{std::move(updated)};
  }

 private:
  absl::StatusOr<SharedObject> Insert(Transaction& transaction, Object object) const {
    SetSystemFields(backend_.clock->Now(), *object.mutable_metadata());
    KEELSON_RETURN_IF_ERROR(transaction.Anchor(object));
    WriteAttempt attempt(backend_, rules_, call_, transaction);
    KEELSON_RETURN_IF_ERROR(Admit(attempt, object, nullptr));
    if (!transaction.dry_run() &&
        Versioner::Parse(object.metadata().resource_version()).value_or(0) != 0) {
      return VersionError("resourceVersion should not be set on objects to be created");
    }
    return transaction.Put(std::move(object));
  }

  absl::StatusOr<SharedObject> Replace(Transaction& transaction, Object object,
                                       const Object& old) const {
    KeepSystemFields(old.metadata(), *object.mutable_metadata());
    KeepUnknownFields(transaction.current()->record()->value, old, object);
    WriteAttempt attempt(backend_, rules_, call_, transaction);
    KEELSON_RETURN_IF_ERROR(Admit(attempt, object, &old));
    UndoIdleTimestamps(old, object);
    if (!CompletesDeletion(backend_.strategy().deletion, object, old)) {
      return transaction.Put(std::move(object));
    }
    KEELSON_RETURN_IF_ERROR(transaction.Remove(old).status());
    return SharedObject(std::move(object));
  }

  absl::Status Admit(WriteAttempt& attempt, Object& object, const Object* old) const {
    const std::string name = object.metadata().name();
    if (rules_.check) KEELSON_RETURN_IF_ERROR(rules_.check(call_, object, old));
    KEELSON_RETURN_IF_ERROR(attempt.Reserve(object, old));
    if (rules_.prepare) rules_.prepare(call_, object, old);
    if (object.metadata().name() != name ||
        (kind_.namespaced && object.metadata().namespace_() != call_.namespace_)) {
      return InternalError("a hook changed the object's name or namespace");
    }
    SetGeneration(rules_, object, old);
    KEELSON_RETURN_IF_ERROR(Validate(object, old));
    return check_ ? check_(&object, old) : absl::OkStatus();
  }

  absl::Status Validate(const Object& object, const Object* old) const {
    const rest::Strategy& strategy = backend_.strategy();
    const ObjectMeta& metadata = object.metadata();
    const FieldPath path = "metadata";
    FieldErrors errors;
    // A name cannot change, so one that was stored under a looser rule must not bar updates.
    const bool named =
        old != nullptr && metadata.generate_name() == old->metadata().generate_name();
    const NameRule name_rule = named ? CheckPathSegmentName : strategy.name_rule;
    // Nor must such finalizers, which are taken off one by one.
    const bool qualified = strategy.qualified_finalizers &&
                           (old == nullptr || !OnlyRemovesFinalizers(metadata, old->metadata()));
    ValidateObjectMeta(metadata, {kind_.namespaced, name_rule, qualified}, path, errors);
    // Whatever the resource's own rule allows, the name becomes a part of keys and URLs.
    if (errors.empty()) ValidateName(metadata.name(), CheckPathSegmentName, path / "name", errors);
    if (old != nullptr) ValidateObjectMetaUpdate(metadata, old->metadata(), path, errors);
    if (rules_.validate) rules_.validate(call_, object, old, errors);
    return errors.empty() ? absl::OkStatus()
                          : InvalidError(kind_.gvk.group_kind(), metadata.name(), errors);
  }

  absl::StatusOr<Object> Mutate(const rest::Mutation& mutate, const Object* old) const {
    KEELSON_ASSIGN_OR_RETURN(Object object, mutate(old));
    KEELSON_RETURN_IF_ERROR(Accept(kind_, call_, object));
    if (object.metadata().name() == call_.name) return object;
    return BadRequestError(Cat("the name of the object (", Abbreviate(object.metadata().name()),
                               ") does not match the name on the URL (", Abbreviate(call_.name),
                               ")"));
  }

  absl::Status CheckUid(const ObjectMeta& sent, std::string_view stored) const {
    if (sent.uid().empty() || sent.uid() == stored) return absl::OkStatus();
    if (stored.empty()) {
      return ConflictError(ResourceOf(kind_, call_), call_.name,
                           Cat("uid mismatch: the provided object specified uid ", sent.uid(),
                               ", and no existing object was found"));
    }
    return ConflictError(
        ResourceOf(kind_, call_), call_.name,
        Cat("StorageError: invalid object: Precondition failed: UID in precondition: ", sent.uid(),
            ", UID in object meta: ", stored));
  }

  absl::Status CheckVersion(const ObjectMeta& sent, Revision stored) const {
    KEELSON_ASSIGN_OR_RETURN(const Revision version, ParseVersion(sent.resource_version()));
    if (version == stored || (version == 0 && rules_.unconditional_update)) return absl::OkStatus();
    if (version != 0) {
      return ConflictError(ResourceOf(kind_, call_), call_.name,
                           "the object has been modified; please apply your changes to the latest "
                           "version and try again");
    }
    FieldErrors errors;
    errors.Invalid("metadata.resourceVersion", 0, "must be specified for an update");
    // Kubernetes names the resource here, and not the kind.
    return InvalidError({kind_.gvk.group, kind_.plural}, call_.name, errors);
  }

  bool IsBeingDeleted(const std::string& key) const {
    const EntryPtr existing = backend_.cache->Find(key);
    if (existing == nullptr) return false;
    const absl::StatusOr<Object> object = existing->Unpack(backend_.stored());
    return object.ok() && object->metadata().has_deletion_timestamp();
  }

  const Backend& backend_;
  const Kind& kind_;
  const rest::WriteRules& rules_;
  const rest::Call& call_;
  const rest::FinalCheck& check_;
};

absl::Status NamesExhaustedError(const absl::Status& last) {
  meta::v1::Status status = ToApiStatus(
      Reworded(last, "", ", the server was not able to generate a unique name for the object"));
  status.mutable_details()->set_retry_after_seconds(1);
  return FromApiStatus(status);
}

}  // namespace

absl::StatusOr<SharedObject> CreateObject(const Backend& backend, const rest::Call& call,
                                          Object object, const rest::CreateOptions& options) {
  KEELSON_RETURN_IF_ERROR(Accept(backend.kind(), call, object));
  const Writer writer(backend, backend.strategy().write, call, options.check);
  if (!object.metadata().name().empty() || object.metadata().generate_name().empty()) {
    return writer.Create(std::move(object), options.dry_run);
  }
  const std::string prefix = object.metadata().generate_name().substr(0, kMaxNamePrefix);
  for (int attempt = 1;; ++attempt) {
    object.mutable_metadata()->set_name(prefix + RandomSuffix());
    absl::StatusOr<SharedObject> created = writer.Create(object, options.dry_run);
    if (!IsAlreadyExists(created.status())) return created;
    if (attempt == kNameAttempts) return NamesExhaustedError(created.status());
  }
}

absl::StatusOr<rest::UpdateResult> UpdateObject(const Backend& backend,
                                                const rest::WriteRules& rules,
                                                const rest::Call& call,
                                                const rest::Mutation& mutate,
                                                const rest::UpdateOptions& options) {
  KEELSON_ASSIGN_OR_RETURN(std::string key, backend.stored().KeyFor(call));
  const Writer writer(backend, rules, call, options.check);
  Transaction transaction(backend, call, std::move(key), options.dry_run);
  absl::StatusOr<rest::UpdateResult> result;
  KEELSON_RETURN_IF_ERROR(transaction.Run([&] {
    result = writer.Update(transaction, mutate, options);
    return result.status();
  }));
  return result;
}

}  // namespace keelson::registry
