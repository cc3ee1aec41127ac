// SPDX-License-Identifier: Apache-2.0
//
// A check for each guarantee that Storage names.
#include <array>
#include <atomic>

#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "testing/storage_contract_trial.h"

namespace keelson::testing::contract {
namespace {

// Of several writes that expect the same revision, deletions among them if `erase`, one wins.
absl::Status RaceForKey(const Trial& trial, bool erase) {
  const std::string key = trial.Key("contended");
  const absl::StatusOr<RecordPtr> before = trial.store->Get(trial.ctx, key);
  if (!before.ok() && !IsNotFound(before.status())) return before.status();
  const Revision expected = before.ok() ? (*before)->modified : 0;

  std::atomic<int> winners = 0;
  RecordPtr after;
  KEELSON_RETURN_IF_ERROR(RunTogether(4, [&](int racer) {
    absl::StatusOr<RecordPtr> written = RecordPtr();
    if (erase && expected != 0 && racer % 2 == 0) {
      const absl::Status erased = trial.store->Delete(trial.ctx, key, expected).status();
      if (!erased.ok()) written = erased;
    } else {
      written = trial.store->Put(trial.ctx, key, Cat(racer), {.expected = expected});
    }
    if (written.ok() && ++winners == 1) after = *written;
    const absl::Status& status = written.status();
    const bool lost = IsConflict(status) || IsAlreadyExists(status) || IsNotFound(status);
    return lost ? absl::OkStatus() : status;
  }));
  KEELSON_RETURN_IF_ERROR(Expect(winners == 1, winners.load(),
                                 " of 4 writes that expected revision ", expected, " won"));
  return ExpectRecords("a Get after a race", {trial.store->Get(trial.ctx, key).value_or(nullptr)},
                       {after});
}

absl::Status CheckAtomic(Trial& trial) {
  for (int round = 0; round < 20; ++round) {
    KEELSON_RETURN_IF_ERROR(RaceForKey(trial, round % 3 == 2));
  }
  return absl::OkStatus();
}

// Gives `checker` what one watch saw while keeping up, and what others saw afterwards.
absl::Status WatchChurn(Trial& trial, const std::function<absl::Status(const Changes&)>& checker) {
  const auto live = trial.store->Watch(trial.prefix, trial.start, nullptr);
  Changes seen;
  for (int round = 0; round < 4; ++round) {
    KEELSON_RETURN_IF_ERROR(trial.Churn(6));
    KEELSON_ASSIGN_OR_RETURN(const Changes next, trial.Drain(*live));
    seen.insert(seen.end(), next.begin(), next.end());
  }
  KEELSON_RETURN_IF_ERROR(checker(seen));
  for (const std::size_t limit : {1, 5, 1024}) {
    KEELSON_ASSIGN_OR_RETURN(seen, trial.ChangesAfter(trial.start, limit));
    KEELSON_RETURN_IF_ERROR(checker(seen));
  }
  return absl::OkStatus();
}

absl::Status CheckOrdered(Trial& trial) {
  KEELSON_RETURN_IF_ERROR(WatchChurn(trial, ExpectOrdered));
  KEELSON_ASSIGN_OR_RETURN(const Revision now, trial.store->CurrentRevision(trial.ctx));
  return Expect(now >= trial.last(), "CurrentRevision is ", now, " after a write at ",
                trial.last());
}

absl::Status CheckNoGap(Trial& trial) {
  const auto lagging = trial.store->Watch(trial.prefix, trial.start, nullptr);
  KEELSON_RETURN_IF_ERROR(
      WatchChurn(trial, [&](const Changes& seen) { return ExpectNoGap(seen, trial.history); }));

  // A store may still have compacted changes at hand. What it may not do is skip them.
  KEELSON_RETURN_IF_ERROR(trial.store->Compact(trial.ctx, trial.last() - 2));
  for (const auto& seen : {trial.Drain(*lagging), trial.ChangesAfter(trial.start)}) {
    KEELSON_RETURN_IF_ERROR(
        seen.ok() ? ExpectNoGap(*seen, trial.history)
                  : ExpectOutcome("a watch behind a compaction", seen.status(), "Expired"));
  }
  return absl::OkStatus();
}

absl::Status CheckNoDuplicate(Trial& trial) { return WatchChurn(trial, ExpectNoDuplicate); }

absl::Status ExpectResumes(const Trial& trial, Revision after) {
  KEELSON_ASSIGN_OR_RETURN(const Changes seen, trial.ChangesAfter(after));
  const absl::Status same = ExpectChanges(seen, Between(trial.history, after, trial.last()));
  return Expect(same.ok(), "resumed after revision ", after, ", ", same.message());
}

absl::Status CheckResumable(Trial& trial) {
  KEELSON_RETURN_IF_ERROR(trial.Churn(8));
  KEELSON_ASSIGN_OR_RETURN(const Storage::Page page,
                           trial.store->Range(trial.ctx, {.prefix = trial.prefix}));
  KEELSON_RETURN_IF_ERROR(trial.Churn(8));
  KEELSON_RETURN_IF_ERROR(ExpectResumes(trial, page.revision));
  for (const Change& change : trial.history) {
    KEELSON_RETURN_IF_ERROR(ExpectResumes(trial, change.revision));
  }
  // A new watch for each batch.
  Changes seen;
  for (Revision after = trial.start; after < trial.last();) {
    KEELSON_ASSIGN_OR_RETURN(const StorageWatch::Batch batch,
                             trial.store->Watch(trial.prefix, after, nullptr)
                                 ->Read(trial.ctx, {.limit = 3, .fresh = true}));
    KEELSON_RETURN_IF_ERROR(Expect(batch.through > after, "a watch is stuck at revision ", after));
    seen.insert(seen.end(), batch.changes.begin(), batch.changes.end());
    after = batch.through;
  }
  return ExpectChanges(seen, trial.history);
}

absl::Status Reopen(Trial& trial) {
  trial.store = nullptr;
  KEELSON_ASSIGN_OR_RETURN(trial.store, trial.options.reopen());
  KEELSON_RETURN_IF_ERROR(Expect(trial.store != nullptr, "`reopen` returned no store"));
  KEELSON_ASSIGN_OR_RETURN(const Revision now, trial.store->CurrentRevision(trial.ctx));
  return Expect(now >= trial.last(), "the revision went back from ", trial.last(), " to ", now);
}

absl::Status CheckDurable(Trial& trial) {
  KEELSON_RETURN_IF_ERROR(trial.Churn(12));
  KEELSON_RETURN_IF_ERROR(Reopen(trial));
  KEELSON_RETURN_IF_ERROR(trial.ExpectContents());
  // History need not outlive the process, but its loss must show.
  const absl::StatusOr<Changes> seen = trial.ChangesAfter(trial.start);
  KEELSON_RETURN_IF_ERROR(
      seen.ok() ? ExpectChanges(*seen, trial.history)
                : ExpectOutcome("a watch from before reopening", seen.status(), "Expired"));

  // After this, no record bears the highest revision.
  KEELSON_RETURN_IF_ERROR(trial.Write("last", "gone"));
  KEELSON_RETURN_IF_ERROR(trial.Erase("last"));
  const Revision closed = trial.last();
  KEELSON_RETURN_IF_ERROR(trial.store->Compact(trial.ctx, closed));
  KEELSON_RETURN_IF_ERROR(Reopen(trial));
  KEELSON_RETURN_IF_ERROR(trial.Churn(3));
  KEELSON_RETURN_IF_ERROR(trial.ExpectContents());
  KEELSON_RETURN_IF_ERROR(ExpectResumes(trial, closed));

  KEELSON_RETURN_IF_ERROR(trial.Write("brief", "x", absl::Seconds(2)));
  KEELSON_RETURN_IF_ERROR(Reopen(trial));
  KEELSON_RETURN_IF_ERROR(trial.PassTime(absl::Seconds(2)));
  return trial.AwaitExpiry("brief");
}

constexpr std::array<Check, 6> kGuaranteeChecks = {{
    {"atomic", CheckAtomic},
    {"ordered", CheckOrdered},
    {"no gap", CheckNoGap},
    {"no duplicate", CheckNoDuplicate},
    {"resumable", CheckResumable},
    {.name = "durable", .run = CheckDurable, .reopens = true},
}};

}  // namespace

std::span<const Check> GuaranteeChecks() { return kGuaranteeChecks; }

}  // namespace keelson::testing::contract
