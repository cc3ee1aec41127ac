// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "keelson/base/clock.h"
#include "keelson/base/logger.h"
#include "keelson/rest/strategy.h"
#include "registry/version.h"
#include "registry/watch_cache.h"

namespace keelson::registry {

// What the verbs of one store, and of its subresources, work on. Copies share.
struct Backend {
  std::shared_ptr<WatchCache> cache;
  std::shared_ptr<Clock> clock;
  std::size_t max_object_bytes = 0;
  std::shared_ptr<const SharedRules> shared;
  bool has_cipher = false;
  VersionPtr version;

  const StoredKind& stored() const { return cache->stored(); }
  const Logger& logger() const { return stored().logger(); }
  const Kind& kind() const { return version ? version->kind : stored().kind(); }
  const rest::Strategy& strategy() const {
    return version ? version->strategy : stored().strategy();
  }

  // For a hook that runs when the request's outcome is already fixed.
  void RunLoggingExceptions(absl::FunctionRef<void()> hook) const;
};

// One request's compare-and-swap on one key. In a dry run, Put and Remove only answer.
class Transaction {
 public:
  // Starts from the belief that the key is absent.
  Transaction(const Backend& backend, const rest::Call& call, std::string key, bool dry_run);

  // Calls `attempt` on the cached object, and again on the latest one whenever that proves stale:
  // when a write loses a race, or when the attempt ends without writing and the object has moved.
  absl::Status Run(absl::FunctionRef<absl::Status()> attempt);

  // Null when absent.
  const Entry* current() const { return current_.get(); }
  // The current object, which is there, as the backend's kind.
  absl::StatusOr<Object> Read() const;
  bool dry_run() const { return dry_run_; }
  // What became of this attempt's Put.
  rest::WriteOutcome outcome() const { return outcome_; }
  // Whether its last Put or Remove failed because current() was stale.
  bool lost_race() const { return state_ == State::kLostRace; }

  // Has the next Put, which creates `object`, depend on its anchors; or refuses as they do.
  absl::Status Anchor(const Object& object, bool fresh = false);

  // Replaces the current object, unless nothing would change. Answers in the stored version.
  absl::StatusOr<SharedObject> Put(Object object);
  // Removes the current object, which is `object`, and returns the version of that change.
  absl::StatusOr<Revision> Remove(const Object& object);

 private:
  enum class State { kUnwritten, kLostRace, kWritten };

  absl::Status CheckPlainText(const Object& object) const;
  absl::StatusOr<RecordPtr> Store(const Object& object, std::string value);
  absl::StatusOr<SharedObject> Rehearse(Object object);
  void NoteWrite(const absl::Status& status);

  const Backend& backend_;
  const rest::Call& call_;
  const std::string key_;
  const bool dry_run_;
  EntryPtr current_;
  std::vector<Storage::Guard> guards_;
  State state_ = State::kUnwritten;
  rest::WriteOutcome outcome_ = rest::WriteOutcome::kAborted;
};

}  // namespace keelson::registry
