// SPDX-License-Identifier: Apache-2.0
#include "keelson/testing/storage_contract.h"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "keelson/meta/errors.h"
#include "keelson/storage/memory.h"
#include "support/check.h"

namespace keelson::testing {
namespace {

enum class Flaw {
  kNone,
  kIgnoresExpected,
  kReversesBatches,
  kDropsDeletions,
  kHidesExpiry,
  kRepeatsAChange,
  kResumesEarly,
  kLosesAWrite,
  kWrongPutError,
  kIgnoresGuards,
  kDeletesAnyRevision,
  kCutsValuesAtNul,
  kMiscountsRemaining,
  kReadsOnlyThePresent,
  kCompactsEverything,
  kIgnoresTtl,
  kIgnoresContext,
  kIgnoresLimit,
  kWatchesFromNow,
  kNeverWakes,
  kExpiresIdleWatches,
  kMislabelsPages,
  kThrows,
};

class FlawedWatch final : public StorageWatch {
 public:
  FlawedWatch(Flaw flaw, Storage& store, std::string prefix, Revision after,
              std::function<void()> wake)
      : flaw_(flaw),
        store_(store),
        prefix_(std::move(prefix)),
        position_(after),
        inner_(store.Watch(prefix_, after, std::move(wake))) {}

  absl::StatusOr<Batch> Read(const Context& ctx, const ReadOptions& options) override {
    if (flaw_ == Flaw::kExpiresIdleWatches) inner_ = store_.Watch(prefix_, position_, nullptr);
    auto batch = inner_->Read(ctx, flaw_ == Flaw::kIgnoresLimit ? ReadOptions() : options);
    if (flaw_ == Flaw::kHidesExpiry && IsExpired(batch.status())) return Batch();
    if (!batch.ok()) return batch;
    position_ = batch->through;
    std::vector<Change>& changes = batch->changes;
    if (flaw_ == Flaw::kReversesBatches) std::ranges::reverse(changes);
    if (flaw_ == Flaw::kDropsDeletions) {
      std::erase_if(changes, [](const Change& change) { return !change.after; });
    }
    if (flaw_ == Flaw::kRepeatsAChange && !changes.empty()) changes.push_back(changes.back());
    return batch;
  }

 private:
  const Flaw flaw_;
  Storage& store_;
  const std::string prefix_;
  Revision position_;
  std::unique_ptr<StorageWatch> inner_;
};

// A sound store with one thing wrong.
class FlawedStorage final : public Storage {
 public:
  FlawedStorage(Flaw flaw, std::shared_ptr<Storage> inner)
      : flaw_(flaw), inner_(std::move(inner)) {}

  absl::StatusOr<RecordPtr> Get(const Context& ctx, std::string_view key) override {
    return inner_->Get(ctx, key);
  }

  absl::StatusOr<Page> Range(const Context& ctx, const RangeOptions& options) override {
    RangeOptions range = options;
    if (flaw_ == Flaw::kReadsOnlyThePresent) range.revision = 0;
    auto page = inner_->Range(ctx, range);
    if (page.ok() && flaw_ == Flaw::kMiscountsRemaining) page->remaining = 0;
    if (page.ok() && flaw_ == Flaw::kMislabelsPages && !page->records.empty()) {
      page->records = inner_->Range(ctx, {.prefix = range.prefix}).value().records;
    }
    return page;
  }

  absl::StatusOr<RecordPtr> Put(const Context& ctx, std::string_view key, std::string value,
                                const PutOptions& options) override {
    if (flaw_ == Flaw::kThrows) throw std::runtime_error("disk on fire");
    PutOptions put = options;
    if (flaw_ == Flaw::kIgnoresExpected) put.expected = RevisionOf(key);
    if (flaw_ == Flaw::kIgnoresGuards) put.guards.clear();
    if (flaw_ == Flaw::kIgnoresTtl && put.ttl) put.ttl = absl::Hours(24);
    if (flaw_ == Flaw::kCutsValuesAtNul) value.resize(std::min(value.size(), value.find('\0')));
    auto record =
        inner_->Put(flaw_ == Flaw::kIgnoresContext ? Context() : ctx, key, std::move(value), put);
    if (flaw_ == Flaw::kWrongPutError && IsAlreadyExists(record.status())) {
      return MakeError(Reason::kConflict, "taken");
    }
    return record;
  }

  absl::StatusOr<Revision> Delete(const Context& ctx, std::string_view key,
                                  Revision expected) override {
    return inner_->Delete(ctx, key,
                          flaw_ == Flaw::kDeletesAnyRevision ? RevisionOf(key) : expected);
  }

  std::unique_ptr<StorageWatch> Watch(std::string prefix, Revision after,
                                      std::function<void()> wake) override {
    if (flaw_ == Flaw::kResumesEarly) --after;
    if (flaw_ == Flaw::kWatchesFromNow) after = std::min(after, Now());
    if (flaw_ == Flaw::kNeverWakes) wake = nullptr;
    return std::make_unique<FlawedWatch>(flaw_, *inner_, std::move(prefix), after, std::move(wake));
  }

  absl::StatusOr<Revision> CurrentRevision(const Context& ctx) override {
    return inner_->CurrentRevision(ctx);
  }

  absl::Status Compact(const Context& ctx, Revision revision) override {
    return inner_->Compact(
        ctx, flaw_ == Flaw::kCompactsEverything ? std::max(revision, Now()) : revision);
  }

 private:
  Revision Now() const { return inner_->CurrentRevision({}).value(); }
  Revision RevisionOf(std::string_view key) const {
    const auto record = inner_->Get({}, key);
    return record.ok() ? (*record)->modified : 0;
  }

  const Flaw flaw_;
  const std::shared_ptr<Storage> inner_;
};

// One memory store stands in for a disk, so it can be reopened and holds earlier checks' keys.
StorageContractOptions OptionsWith(Flaw flaw) {
  const auto clock = std::make_shared<ManualClock>();
  const std::shared_ptr<Storage> disk = MakeMemoryStorage({.clock = clock});
  const auto open = [=] { return std::make_shared<FlawedStorage>(flaw, disk); };
  return {
      .make = open,
      .reopen =
          [=] {
            if (flaw == Flaw::kLosesAWrite) {
              const Storage::Page page = test::Ok(disk->Range({}, {.prefix = "/contract/1/keys/"}));
              const RecordPtr& lost = page.records.at(0);
              REQUIRE_OK(disk->Delete({}, lost->key, lost->modified));
            }
            return open();
          },
      .pass_time = [=](absl::Duration duration) { clock->Advance(duration); },
  };
}

TEST_CASE("the memory store keeps the storage contract") {
  const auto clock = std::make_shared<ManualClock>();
  const StorageContractReport report = CheckStorageContract(
      test::TestContext(),
      {.make = [&] { return MakeMemoryStorage({.clock = clock}); },
       .pass_time = [&](absl::Duration duration) { clock->Advance(duration); }});

  CHECK(report.Failures() == "");
  CHECK(report.skipped == std::vector<std::string>{"durable"});
}

TEST_CASE("the memory store's concurrent histories fit the model under many seeds") {
  StorageContractOptions options = OptionsWith(Flaw::kNone);
  options.only = {"concurrent histories"};
  for (options.seed = 2; options.seed < 10; ++options.seed) {
    CHECK(CheckStorageContract(test::TestContext(), options).Failures() == "");
  }
}

TEST_CASE("every check of the storage contract passes a sound store and catches a flawed one") {
  struct Case {
    Flaw flaw;
    std::string check;
    std::string why;
  };
  const std::vector<Case> cases = {
      {Flaw::kIgnoresExpected, "atomic", "of 4 writes that expected"},
      {Flaw::kReversesBatches, "ordered", "after revision"},
      {Flaw::kDropsDeletions, "no gap", "missed"},
      {Flaw::kHidesExpiry, "no gap", "missed"},
      {Flaw::kRepeatsAChange, "no duplicate", "repeated"},
      {Flaw::kResumesEarly, "resumable", "should not have returned"},
      {Flaw::kLosesAWrite, "durable", "a Range"},
      {Flaw::kIgnoresTtl, "durable", "outlived its TTL"},
      {Flaw::kWrongPutError, "get and put", "not AlreadyExists"},
      {Flaw::kIgnoresGuards, "guards", "whose guard has changed"},
      {Flaw::kDeletesAnyRevision, "delete", "not Conflict"},
      {Flaw::kCutsValuesAtNul, "any bytes", "Put returned"},
      {Flaw::kMiscountsRemaining, "paging", "says that 0 remain"},
      {Flaw::kReadsOnlyThePresent, "past revisions", "read revision"},
      {Flaw::kCompactsEverything, "compaction", "unexpected Expired"},
      {Flaw::kIgnoresTtl, "ttl", "outlived its TTL"},
      {Flaw::kIgnoresContext, "ended context", "Put with an ended context"},
      {Flaw::kIgnoresLimit, "batches", "limited to 4"},
      {Flaw::kWatchesFromNow, "future watch", "should not have returned"},
      {Flaw::kNeverWakes, "wake", "no wake"},
      {Flaw::kExpiresIdleWatches, "idle watch", "gave Expired"},
      {Flaw::kRepeatsAChange, "concurrent histories", "repeated"},
      {Flaw::kMislabelsPages, "concurrent histories", "a Range that read"},
      {Flaw::kThrows, "concurrent histories", "disk on fire"},
  };
  std::set<std::string> covered;
  for (const Case& each : cases) {
    StorageContractOptions options = OptionsWith(each.flaw);
    options.only = {each.check};
    options.patience = absl::Milliseconds(50);
    const std::string failures = CheckStorageContract(test::TestContext(), options).Failures();
    CAPTURE(each.check, each.why, failures);
    CHECK(failures.find(each.why) != std::string::npos);
    covered.insert(each.check);
  }

  const StorageContractReport sound =
      CheckStorageContract(test::TestContext(), OptionsWith(Flaw::kNone));
  CHECK(sound.Failures() == "");
  CHECK(std::set(sound.passed.begin(), sound.passed.end()) == covered);
}

TEST_CASE("a misspelt check or a store that does not open fails the storage contract") {
  const StorageContractReport report = CheckStorageContract(
      test::TestContext(),
      {.make = [] { return absl::UnavailableError("no disk"); }, .only = {"atomic", "atmoic"}});

  CHECK(report.Failures() == "atmoic: no such check\natomic: unexpected UNAVAILABLE: no disk\n");
}

}  // namespace
}  // namespace keelson::testing
