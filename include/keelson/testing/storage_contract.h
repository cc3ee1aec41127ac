// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "keelson/base/context.h"
#include "keelson/storage/storage.h"

namespace keelson::testing {

struct StorageContractOptions {
  using Factory = std::function<absl::StatusOr<std::shared_ptr<Storage>>()>;

  // Called once for each check, after the last one's store was dropped. The store may hold other
  // keys, since a check writes under "/contract/" only, but all of its history gets compacted.
  // Left alone, it must keep its last 1,000 changes.
  Factory make;
  // Opens again what `make` last made, after that was dropped. Without it, "durable" is skipped.
  Factory reopen;
  // Moves the store's clock forward. Without it, TTLs are waited for in real time.
  std::function<void(absl::Duration)> pass_time;

  // The checks to run; all of them when empty. They are the guarantees that Storage names:
  //   "atomic", "ordered", "no gap", "no duplicate", "resumable", "durable"
  // the documented calls:
  //   "get and put", "delete", "any bytes", "paging", "past revisions", "compaction", "ttl",
  //   "ended context", "batches", "future watch", "wake", "idle watch"
  // and all at once, with writers, readers, watches and compaction racing against a model:
  //   "concurrent histories"
  std::vector<std::string> only;
  // Chooses the operations of the random checks, though not how their threads interleave.
  std::uint32_t seed = 1;
  // How long a wake or an expiry that is due may take.
  absl::Duration patience = absl::Seconds(20);
};

struct StorageContractReport {
  std::vector<std::string> passed;
  std::vector<std::string> skipped;
  std::map<std::string, std::string> failed;  // Why, by the name of the check.

  // A line for each failure; empty when there is none.
  std::string Failures() const;
};

// Checks that a store keeps the promises of keelson/storage/storage.h. Works with any test
// framework, and takes a few seconds:
//
//   CHECK(CheckStorageContract(ctx, {.make = OpenMyStore}).Failures() == "");
//
// The options' functions run on the calling thread. A check fails if the store throws, if `ctx`
// ends, or if `only` names it and it does not exist.
StorageContractReport CheckStorageContract(const Context& ctx,
                                           const StorageContractOptions& options);

}  // namespace keelson::testing
