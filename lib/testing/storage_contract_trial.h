// SPDX-License-Identifier: Apache-2.0
//
// What the checks of the storage contract share.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/strings.h"
#include "keelson/testing/storage_contract.h"

namespace keelson::testing::contract {

using Changes = std::vector<Change>;
using Records = std::vector<RecordPtr>;

// One check's store, and a model of what was written to it through Write and Erase.
struct Trial {
  const Context& ctx;
  const StorageContractOptions& options;
  std::shared_ptr<Storage> store;
  Revision start = 0;  // The store's revision before the check.
  std::string prefix;  // Ends in a slash.
  Changes history;

  std::string Key(std::string_view name) const { return Cat(prefix, name); }
  Revision last() const { return history.empty() ? start : history.back().revision; }

  absl::Status Write(std::string_view name, std::string value,
                     std::optional<absl::Duration> ttl = std::nullopt);
  absl::Status Erase(std::string_view name);
  // Creates a key just outside the prefix, and returns its revision.
  absl::StatusOr<Revision> WriteElsewhere();
  // Seeded creations, updates and deletions of a few keys, with writes elsewhere between them.
  absl::Status Churn(int writes);

  // Compares a Range at `revision` (0 is the current one) with the model.
  absl::Status ExpectContents(Revision revision = 0) const;
  // Reads a watch up to the current revision.
  absl::StatusOr<Changes> Drain(StorageWatch& watch, std::size_t limit = 1024) const;
  absl::StatusOr<Changes> ChangesAfter(Revision revision, std::size_t limit = 1024) const;

  absl::Status PassTime(absl::Duration duration) const;
  absl::Status AwaitExpiry(std::string_view name) const;
};

// Counts the calls of a watch's wake function. Must outlive the watch.
class WakeCount {
 public:
  std::function<void()> Function();
  int count() const;
  // Waits for a call beyond the first `seen`.
  absl::Status Await(const Context& ctx, int seen);

 private:
  mutable std::mutex mutex_;
  std::condition_variable_any called_;
  int count_ = 0;
};

// The model: `history` is in order of revision.
RecordPtr RecordAt(const Changes& history, std::string_view key, Revision revision);
Records RecordsAt(const Changes& history, Revision revision);
Changes Between(const Changes& history, Revision after, Revision through);

// Descriptions tell apart whatever differs, expiry times aside.
std::string Describe(const RecordPtr& record);
std::string Describe(const Change& change);
// "OK", "NotFound", "AlreadyExists", "Conflict", "Expired", or Abseil's name for the code.
std::string Outcome(const absl::Status& status);

template <typename... Pieces>
absl::Status Expect(bool holds, const Pieces&... otherwise) {
  return holds ? absl::OkStatus() : absl::InternalError(Cat(otherwise...));
}
absl::Status ExpectOutcome(std::string_view call, const absl::Status& got, std::string_view want);
absl::Status ExpectRecords(std::string_view call, const Records& got, const Records& want);

// The checkers of what a watch returned.
absl::Status ExpectOrdered(const Changes& seen);
absl::Status ExpectNoDuplicate(const Changes& seen);
absl::Status ExpectNoGap(const Changes& seen, const Changes& written);
// All three, and that nothing else was seen.
absl::Status ExpectChanges(const Changes& seen, const Changes& written);

// Runs `body(0)` to `body(threads - 1)` at once, and returns the first error.
absl::Status RunTogether(int threads, const std::function<absl::Status(int)>& body);

struct Check {
  std::string_view name;
  absl::Status (*run)(Trial&);
  bool reopens = false;
};
std::span<const Check> GuaranteeChecks();
std::span<const Check> CallChecks();
absl::Status CheckConcurrentHistories(Trial& trial);

}  // namespace keelson::testing::contract
