// SPDX-License-Identifier: Apache-2.0
#include "registry/transaction.h"

#include <utility>

#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/runtime/envelope.h"
#include "registry/failures.h"

namespace keelson::registry {
namespace {

Revision RevisionOf(const EntryPtr& entry) { return entry ? entry->record()->modified : 0; }

// Whether writing `value` over `stored` would change nothing. kube-apiserver spells some values in
// its own way. Were each server to respell the other's, a client that answers every change with an
// idle update would never rest.
bool SaysTheSame(const StoredKind& kind, std::string_view stored, std::string_view value) {
  if (stored == value) return true;
  if (value.starts_with(kProtobufMagic)) {
    // It keeps a few kinds under the name of a beta version.
    const auto theirs = OpenEnvelope(stored);
    const auto ours = OpenEnvelope(value);
    return theirs.ok() && ours.ok() && theirs->message == ours->message &&
           kind.IsFormerVersion(GroupVersionKind::From(theirs->api_version, theirs->kind));
  }
  // Only its JSON ends in a newline.
  if (!stored.ends_with('\n')) return false;
  const absl::StatusOr<Value> theirs = ParseJson(stored);
  const absl::StatusOr<Value> ours = ParseJson(value);
  return theirs.ok() && ours.ok() && *theirs == *ours;
}

}  // namespace

void Backend::RunLoggingExceptions(absl::FunctionRef<void()> hook) const {
  Guarded(LogThrown{logger()}, [&] {
    hook();
    return absl::OkStatus();
  }).IgnoreError();
}

Transaction::Transaction(const Backend& backend, const rest::Call& call, std::string key,
                         bool dry_run)
    : backend_(backend), call_(call), key_(std::move(key)), dry_run_(dry_run) {}

absl::Status Transaction::Run(absl::FunctionRef<absl::Status()> attempt) {
  WatchCache& cache = *backend_.cache;
  KEELSON_RETURN_IF_ERROR(cache.Load(call_.ctx));
  current_ = cache.Find(key_);
  for (bool refreshed = false;; refreshed = true) {
    state_ = State::kUnwritten;
    outcome_ = rest::WriteOutcome::kAborted;
    guards_.clear();
    absl::Status status = attempt();
    if (state_ == State::kWritten || (state_ == State::kUnwritten && refreshed)) return status;
    KEELSON_RETURN_IF_ERROR(call_.ctx.status());
    KEELSON_RETURN_IF_ERROR(cache.Refresh(call_.ctx).status());
    const EntryPtr assumed = std::exchange(current_, cache.Find(key_));
    if (state_ == State::kUnwritten && RevisionOf(assumed) == RevisionOf(current_)) return status;
  }
}

absl::StatusOr<Object> Transaction::Read() const {
  const VersionPtr& version = backend_.version;
  if (version == nullptr || current_->object().gvk() == version->kind.gvk) {
    return current_->Unpack(backend_.stored());
  }
  KEELSON_ASSIGN_OR_RETURN(
      const auto object, version->converter.Read(call_.ctx, current_->object(), version->kind.gvk));
  return *object;
}

absl::Status Transaction::Anchor(const Object& object, bool fresh) {
  guards_.clear();
  for (const rest::Anchor* anchor :
       {backend_.kind().namespaced ? &backend_.shared->namespace_anchor : nullptr,
        &backend_.strategy().anchor}) {
    if (anchor == nullptr || !*anchor) continue;
    KEELSON_ASSIGN_OR_RETURN(guards_.emplace_back(),
                             (*anchor)(call_, ResourceOf(backend_.kind(), call_), object, fresh));
  }
  return absl::OkStatus();
}

// One value in plain text among encrypted ones is a leak, and kube-apiserver may then list none.
absl::Status Transaction::CheckPlainText(const Object& object) const {
  if (backend_.has_cipher) return absl::OkStatus();
  using Form = WatchCache::Form;
  WatchCache& cache = *backend_.cache;
  const auto& decide = backend_.shared->may_write_first;
  if (cache.form() == Form::kUnknown && decide) {
    KEELSON_RETURN_IF_ERROR(cache.Refresh(call_.ctx).status());
    if (cache.form() == Form::kUnknown) return decide(call_.ctx, backend_.kind());
  }
  if (cache.form() != Form::kEncrypted) return absl::OkStatus();
  return ForbiddenError(ResourceOf(backend_.kind(), call_), object.metadata().name(),
                        "this cluster encrypts them at rest, and this server has no key for them; "
                        "give it the encryption configuration");
}

absl::StatusOr<RecordPtr> Transaction::Store(const Object& object, std::string value) {
  while (true) {
    const bool guarded = !guards_.empty();
    outcome_ = rest::WriteOutcome::kUnknown;
    absl::StatusOr<RecordPtr> record = backend_.cache->storage().Put(
        call_.ctx, key_, std::move(value),
        {RevisionOf(current_), backend_.strategy().storage.ttl, std::move(guards_)});
    if (!guarded || !absl::IsFailedPrecondition(record.status())) {
      NoteWrite(record.status());
      return record;
    }
    outcome_ = rest::WriteOutcome::kAborted;
    KEELSON_RETURN_IF_ERROR(Anchor(object, /*fresh=*/true));
    // This is rare, so the first attempt keeps no copy.
    Object again = object;
    KEELSON_ASSIGN_OR_RETURN(value, backend_.stored().Pack(again));
  }
}

absl::StatusOr<SharedObject> Transaction::Put(Object object) {
  WatchCache& cache = *backend_.cache;
  KEELSON_RETURN_IF_ERROR(cache.Load(call_.ctx));
  const StoredKind& stored = backend_.stored();
  if (const VersionPtr& version = backend_.version) {
    stored.versioner().PrepareForStorage(*object.mutable_metadata());
    KEELSON_ASSIGN_OR_RETURN(
        object, version->converter.Convert(call_.ctx, std::move(object), stored.kind().gvk));
  }
  KEELSON_ASSIGN_OR_RETURN(std::string value, stored.Pack(object));
  // An idle update is how an object moves to a new key.
  if (current_ && !current_->record()->stale &&
      SaysTheSame(stored, current_->record()->value, value)) {
    return current_->object();
  }
  // An object at the limit must still be able to take the marks of its deletion.
  constexpr std::size_t kRoomForDeletion = 1024;
  const std::size_t room = object.metadata().has_deletion_timestamp() ? kRoomForDeletion : 0;
  if (value.size() > room && value.size() - room > backend_.max_object_bytes) {
    return MakeError(Reason::kRequestEntityTooLarge,
                     Cat("the object takes ", value.size(), " bytes to store; the limit is ",
                         backend_.max_object_bytes));
  }
  KEELSON_RETURN_IF_ERROR(CheckPlainText(object));
  if (dry_run_) return Rehearse(std::move(object));
  Attributes attributes(object, backend_.strategy().fields);

  const WatchCache::Writing writing(cache, call_.ctx);
  absl::StatusOr<RecordPtr> record = Store(object, std::move(value));
  if (!record.ok()) {
    if (!absl::IsUnknown(record.status())) outcome_ = rest::WriteOutcome::kAborted;
    return record.status();
  }
  outcome_ = rest::WriteOutcome::kCommitted;
  current_ = cache.Publish(*std::move(record), std::move(attributes));
  stored.versioner().UpdateObject(*object.mutable_metadata(), FactsOf(*current_->record()));
  return current_->object().WithDecoded(std::move(object));
}

absl::StatusOr<Revision> Transaction::Remove(const Object& object) {
  if (dry_run_) return RevisionOf(current_);
  absl::StatusOr<Revision> revision;
  {
    const WatchCache::Writing writing(*backend_.cache, call_.ctx);
    revision = backend_.cache->storage().Delete(call_.ctx, key_, RevisionOf(current_));
  }
  NoteWrite(revision.status());
  const auto& after = backend_.strategy().deletion.after;
  if (revision.ok() && after) backend_.RunLoggingExceptions([&] { after(call_, object); });
  return revision;
}

absl::StatusOr<SharedObject> Transaction::Rehearse(Object object) {
  if (current_) {
    backend_.stored().versioner().UpdateObject(*object.mutable_metadata(),
                                               FactsOf(*current_->record()));
  } else {
    KEELSON_RETURN_IF_ERROR(backend_.cache->Refresh(call_.ctx).status());
    if (backend_.cache->Find(key_)) {
      state_ = State::kLostRace;
      return AlreadyExistsError(ResourceOf(backend_.kind(), call_), object.metadata().name());
    }
  }
  return SharedObject(std::move(object));
}

void Transaction::NoteWrite(const absl::Status& status) {
  const bool lost =
      !status.ok() && (IsConflict(status) || IsAlreadyExists(status) || IsNotFound(status));
  state_ = lost ? State::kLostRace : State::kWritten;
}

}  // namespace keelson::registry
