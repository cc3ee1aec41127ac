// SPDX-License-Identifier: Apache-2.0
//
// A check for each documented call and error of Storage.
#include <array>
#include <cstdint>
#include <stop_token>

#include "keelson/base/status_macros.h"
#include "testing/storage_contract_trial.h"

namespace keelson::testing::contract {
namespace {

constexpr Revision kFarAhead = 1'000'000;

absl::Status ExpectGet(const Trial& trial, std::string_view name) {
  const RecordPtr want = RecordAt(trial.history, trial.Key(name), trial.last());
  const absl::StatusOr<RecordPtr> got = trial.store->Get(trial.ctx, trial.Key(name));
  KEELSON_RETURN_IF_ERROR(
      ExpectOutcome(Cat("a Get of ", Quote(name)), got.status(), want ? "OK" : "NotFound"));
  return want ? ExpectRecords("Get", {*got}, {want}) : absl::OkStatus();
}

// The store holds what the model does, and no refused call left a change.
absl::Status ExpectOnlyModelled(const Trial& trial) {
  KEELSON_RETURN_IF_ERROR(trial.ExpectContents());
  KEELSON_ASSIGN_OR_RETURN(const Changes seen, trial.ChangesAfter(trial.start));
  return ExpectChanges(seen, trial.history);
}

absl::Status CheckGetAndPut(Trial& trial) {
  const auto put = [&](Revision expected) {
    return trial.store->Put(trial.ctx, trial.Key("a"), "refused", {.expected = expected}).status();
  };
  KEELSON_RETURN_IF_ERROR(ExpectGet(trial, "a"));
  KEELSON_RETURN_IF_ERROR(ExpectOutcome("updating a missing key", put(trial.start), "NotFound"));
  KEELSON_RETURN_IF_ERROR(trial.Write("a", "first"));
  KEELSON_RETURN_IF_ERROR(ExpectGet(trial, "a"));
  KEELSON_RETURN_IF_ERROR(ExpectOutcome("creating a key twice", put(0), "AlreadyExists"));
  const Revision stale = trial.last();
  KEELSON_RETURN_IF_ERROR(trial.Write("a", "second"));
  // The same value again is a change too.
  KEELSON_RETURN_IF_ERROR(trial.Write("a", "second"));
  KEELSON_RETURN_IF_ERROR(ExpectOutcome("a Put from a stale read", put(stale), "Conflict"));
  KEELSON_RETURN_IF_ERROR(
      ExpectOutcome("a Put that expects a later revision", put(trial.last() + 1), "Conflict"));
  KEELSON_RETURN_IF_ERROR(ExpectGet(trial, "a"));
  KEELSON_RETURN_IF_ERROR(ExpectGet(trial, ""));
  return ExpectOnlyModelled(trial);
}

absl::Status CheckGuards(Trial& trial) {
  KEELSON_RETURN_IF_ERROR(trial.Write("first", "x"));
  const Storage::Guard first{trial.Key("first"), trial.last()};
  KEELSON_RETURN_IF_ERROR(trial.Write("second", "x"));
  Storage::Guard second{trial.Key("second"), trial.last()};
  const auto put = [&](std::string_view name) {
    return trial.store->Put(trial.ctx, trial.Key(name), "x", {.guards = {first, second}}).status();
  };
  KEELSON_RETURN_IF_ERROR(trial.Write("second", "y"));
  KEELSON_RETURN_IF_ERROR(
      ExpectOutcome("a Put whose guard has changed", put("a"), "FAILED_PRECONDITION"));
  KEELSON_RETURN_IF_ERROR(
      ExpectOutcome("a guarded Put of a key that is there", put("first"), "AlreadyExists"));
  KEELSON_RETURN_IF_ERROR(ExpectOnlyModelled(trial));
  second.expected = trial.last();
  KEELSON_RETURN_IF_ERROR(ExpectOutcome("a Put whose guards hold", put("a"), "OK"));
  KEELSON_RETURN_IF_ERROR(trial.store->Delete(trial.ctx, first.key, first.expected).status());
  return ExpectOutcome("a Put whose guard is gone", put("b"), "FAILED_PRECONDITION");
}

absl::Status CheckDelete(Trial& trial) {
  const auto erase = [&](Revision expected) {
    return trial.store->Delete(trial.ctx, trial.Key("a"), expected).status();
  };
  KEELSON_RETURN_IF_ERROR(trial.Write("a/child", "stays"));
  KEELSON_RETURN_IF_ERROR(trial.Write("a", "first"));
  const Revision stale = trial.last();
  KEELSON_RETURN_IF_ERROR(trial.Write("a", "second"));
  const Revision latest = trial.last();
  KEELSON_RETURN_IF_ERROR(ExpectOutcome("a Delete from a stale read", erase(stale), "Conflict"));
  KEELSON_RETURN_IF_ERROR(trial.Erase("a"));
  KEELSON_RETURN_IF_ERROR(ExpectGet(trial, "a"));
  KEELSON_RETURN_IF_ERROR(ExpectOutcome("deleting a key twice", erase(latest), "NotFound"));
  KEELSON_RETURN_IF_ERROR(trial.Write("a", "again"));
  KEELSON_RETURN_IF_ERROR(ExpectOutcome("deleting a key's successor", erase(latest), "Conflict"));
  return ExpectOnlyModelled(trial);
}

absl::Status CheckAnyBytes(Trial& trial) {
  const std::vector<std::string> names = {
      "",   "%",   "_",        "'; --", "A",        "a",         std::string("a\0b", 3),
      "a/", "a/b", "\xc3\xa9", "\xff",  "\xff\xff", "\xff\xffz", "\x7f"};
  for (const std::string& name : names) KEELSON_RETURN_IF_ERROR(trial.Write(name, name));
  std::string large(std::size_t{512} << 10, '\0');
  for (std::size_t i = 0; i < large.size(); ++i) large[i] = static_cast<char>(i * 7);
  KEELSON_RETURN_IF_ERROR(trial.Write("large", std::move(large)));

  const Records all = RecordsAt(trial.history, trial.last());
  for (const std::string& name : names) {
    KEELSON_RETURN_IF_ERROR(ExpectGet(trial, name));
    const std::string prefix = trial.Key(name);
    Records want = all;
    std::erase_if(want, [&](const RecordPtr& record) { return !record->key.starts_with(prefix); });
    KEELSON_ASSIGN_OR_RETURN(const Storage::Page page,
                             trial.store->Range(trial.ctx, {.prefix = prefix}));
    KEELSON_RETURN_IF_ERROR(ExpectRecords(Cat("a Range of ", Quote(prefix)), page.records, want));
  }
  return ExpectOnlyModelled(trial);
}

// Reads `limit` keys at a time, while other writes go on.
absl::Status ExpectPages(Trial& trial, std::size_t limit) {
  const Records want = RecordsAt(trial.history, trial.last());
  Storage::RangeOptions range{.prefix = trial.prefix, .limit = limit};
  Records got;
  while (got.size() < want.size()) {
    KEELSON_ASSIGN_OR_RETURN(const Storage::Page page, trial.store->Range(trial.ctx, range));
    const std::size_t left = want.size() - got.size();
    const std::size_t size = std::min(limit, left);
    KEELSON_RETURN_IF_ERROR(Expect(
        page.records.size() == size && page.remaining == static_cast<std::int64_t>(left - size),
        "with ", left, " keys to go and a limit of ", limit, ", a page has ", page.records.size(),
        " and says that ", page.remaining, " remain"));
    got.insert(got.end(), page.records.begin(), page.records.end());
    range.start = got.back()->key + '\0';
    range.revision = page.revision;
    KEELSON_RETURN_IF_ERROR(trial.Churn(3));
  }
  return ExpectRecords("a paged Range", got, want);
}

absl::Status CheckPaging(Trial& trial) {
  for (const char* name : {"z", "b", "k2", "a", "k0"}) {
    KEELSON_RETURN_IF_ERROR(trial.Write(name, name));
  }
  for (const std::size_t limit : {5, 1, 2, 100}) KEELSON_RETURN_IF_ERROR(ExpectPages(trial, limit));

  const Records all = RecordsAt(trial.history, trial.last());
  const std::vector<std::pair<Storage::RangeOptions, Records>> cases = {
      {{.prefix = trial.prefix, .start = trial.Key("z")}, {all.back()}},
      {{.prefix = trial.prefix, .start = "/"}, all},
      {{.prefix = trial.prefix, .start = "~"}, {}},
      {{.prefix = trial.Key("none")}, {}},
      {{.start = trial.prefix, .limit = 1}, {all.front()}},
  };
  for (const auto& [range, want] : cases) {
    KEELSON_ASSIGN_OR_RETURN(const Storage::Page page, trial.store->Range(trial.ctx, range));
    const std::string call = Cat("a Range of ", Quote(range.prefix), " from ", Quote(range.start));
    KEELSON_RETURN_IF_ERROR(ExpectRecords(call, page.records, want));
    KEELSON_RETURN_IF_ERROR(
        Expect(page.revision >= trial.last(), call, " read revision ", page.revision));
  }
  return absl::OkStatus();
}

absl::Status RangeStatusAt(const Trial& trial, Revision revision) {
  return trial.store->Range(trial.ctx, {.prefix = trial.prefix, .revision = revision}).status();
}

absl::Status CheckPastRevisions(Trial& trial) {
  KEELSON_RETURN_IF_ERROR(trial.Churn(20));
  KEELSON_RETURN_IF_ERROR(trial.ExpectContents(trial.start));
  for (const Change& change : trial.history) {
    KEELSON_RETURN_IF_ERROR(trial.ExpectContents(change.revision));
  }
  return ExpectOutcome("a Range in the future", RangeStatusAt(trial, trial.last() + kFarAhead),
                       "OUT_OF_RANGE");
}

absl::Status CheckCompaction(Trial& trial) {
  KEELSON_RETURN_IF_ERROR(trial.Churn(10));
  const Revision kept = trial.last();
  KEELSON_RETURN_IF_ERROR(trial.Churn(10));
  KEELSON_RETURN_IF_ERROR(ExpectOutcome("compacting the future",
                                        trial.store->Compact(trial.ctx, trial.last() + kFarAhead),
                                        "OUT_OF_RANGE"));
  // Compacting again, or less, changes nothing.
  for (const Revision revision : {kept, kept, trial.start}) {
    KEELSON_RETURN_IF_ERROR(trial.store->Compact(trial.ctx, revision));
    KEELSON_RETURN_IF_ERROR(
        ExpectOutcome("a Range before a compaction", RangeStatusAt(trial, kept - 1), "Expired"));
    KEELSON_RETURN_IF_ERROR(trial.ExpectContents(kept));
    KEELSON_ASSIGN_OR_RETURN(const Changes seen, trial.ChangesAfter(kept));
    KEELSON_RETURN_IF_ERROR(ExpectChanges(seen, Between(trial.history, kept, trial.last())));
  }
  KEELSON_RETURN_IF_ERROR(trial.store->Compact(trial.ctx, trial.last()));
  KEELSON_RETURN_IF_ERROR(trial.Churn(1));
  return trial.ExpectContents();
}

absl::Status CheckTtl(Trial& trial) {
  // The shortest lease that etcd grants.
  constexpr absl::Duration kBrief = absl::Seconds(2);
  const auto watch = trial.store->Watch(trial.prefix, trial.start, nullptr);
  KEELSON_RETURN_IF_ERROR(trial.Write("long", "x", absl::Hours(1)));
  KEELSON_RETURN_IF_ERROR(trial.Write("cleared", "x", kBrief));
  KEELSON_RETURN_IF_ERROR(trial.Write("cleared", "y"));
  KEELSON_RETURN_IF_ERROR(trial.Write("extended", "x", kBrief));
  KEELSON_RETURN_IF_ERROR(trial.Write("extended", "y", absl::Hours(1)));
  KEELSON_RETURN_IF_ERROR(trial.Write("replaced", "x", kBrief));
  KEELSON_RETURN_IF_ERROR(trial.Erase("replaced"));
  KEELSON_RETURN_IF_ERROR(trial.Write("replaced", "y"));
  KEELSON_RETURN_IF_ERROR(trial.Write("brief", "x", kBrief));
  KEELSON_RETURN_IF_ERROR(trial.PassTime(kBrief));
  KEELSON_RETURN_IF_ERROR(trial.AwaitExpiry("brief"));

  KEELSON_ASSIGN_OR_RETURN(const Changes seen, trial.Drain(*watch));
  KEELSON_RETURN_IF_ERROR(Expect(!seen.empty() && seen.back().revision > trial.last(),
                                 "a watch did not see a key expire"));
  trial.history.push_back({seen.back().revision, trial.history.back().after, nullptr});
  KEELSON_RETURN_IF_ERROR(ExpectChanges(seen, trial.history));
  return trial.ExpectContents();
}

absl::Status CheckEndedContext(Trial& trial) {
  KEELSON_RETURN_IF_ERROR(trial.Write("a", "first"));
  const std::stop_source stop;
  stop.request_stop();
  Storage& store = *trial.store;
  const std::string key = trial.Key("a");
  const auto watch = store.Watch(trial.prefix, trial.start, nullptr);
  for (const Context& ended :
       {Context(stop.get_token()), Context().WithTimeout(absl::Seconds(0))}) {
    const std::vector<std::pair<std::string_view, absl::Status>> results = {
        {"Get", store.Get(ended, key).status()},
        {"Range", store.Range(ended, {.prefix = key}).status()},
        {"Put", store.Put(ended, key, "late", {.expected = trial.last()}).status()},
        {"Delete", store.Delete(ended, key, trial.last()).status()},
        {"CurrentRevision", store.CurrentRevision(ended).status()},
        {"Compact", store.Compact(ended, trial.last())},
        {"Read", watch->Read(ended, {}).status()},
    };
    for (const auto& [call, status] : results) {
      KEELSON_RETURN_IF_ERROR(
          ExpectOutcome(Cat(call, " with an ended context"), status, Outcome(ended.status())));
    }
  }
  KEELSON_ASSIGN_OR_RETURN(const Changes seen, trial.Drain(*watch));
  KEELSON_RETURN_IF_ERROR(ExpectChanges(seen, trial.history));
  return ExpectOnlyModelled(trial);
}

absl::Status CheckBatches(Trial& trial) {
  constexpr std::size_t kLimit = 4;
  KEELSON_RETURN_IF_ERROR(trial.Churn(10));
  KEELSON_ASSIGN_OR_RETURN(const Revision now, trial.WriteElsewhere());
  const auto watch = trial.store->Watch(trial.prefix, trial.start, nullptr);
  StorageWatch::Batch batch{.through = trial.start, .more = true};
  while (batch.more) {
    const Revision after = batch.through;
    KEELSON_ASSIGN_OR_RETURN(batch, watch->Read(trial.ctx, {.limit = kLimit, .fresh = true}));
    KEELSON_RETURN_IF_ERROR(Expect(batch.through > after || !batch.more, "a watch is stuck"));
    KEELSON_RETURN_IF_ERROR(Expect(batch.changes.size() <= kLimit, "a batch limited to ", kLimit,
                                   " has ", batch.changes.size(), " changes"));
    KEELSON_RETURN_IF_ERROR(
        ExpectChanges(batch.changes, Between(trial.history, after, batch.through)));
  }
  return Expect(batch.through >= now, "a fresh read with no more to come reached revision ",
                batch.through, ", not ", now);
}

absl::Status CheckFutureWatch(Trial& trial) {
  const Revision after = trial.start + 5;
  const auto watch = trial.store->Watch(trial.prefix, after, nullptr);
  KEELSON_ASSIGN_OR_RETURN(Changes seen, trial.Drain(*watch));
  KEELSON_RETURN_IF_ERROR(ExpectChanges(seen, {}));
  KEELSON_RETURN_IF_ERROR(trial.Churn(10));
  KEELSON_ASSIGN_OR_RETURN(seen, trial.Drain(*watch));
  return ExpectChanges(seen, Between(trial.history, after, trial.last()));
}

// Reads only when woken, and never asks for a round trip, as a server does.
absl::Status FollowWakes(const Trial& trial, StorageWatch& watch, WakeCount& wakes, int handled) {
  const Context patient = trial.ctx.WithTimeout(trial.options.patience);
  Changes seen;
  while (seen.empty()) {
    KEELSON_RETURN_IF_ERROR(
        Expect(wakes.Await(patient, handled).ok(), "no wake led to revision ", trial.last()));
    handled = wakes.count();
    KEELSON_ASSIGN_OR_RETURN(StorageWatch::Batch batch, watch.Read(patient, {}));
    seen = std::move(batch.changes);
  }
  return ExpectChanges(seen, {trial.history.back()});
}

absl::Status CheckWake(Trial& trial) {
  WakeCount wakes;
  WakeCount dropped_wakes;
  const auto watch = trial.store->Watch(trial.prefix, trial.start, wakes.Function());
  trial.store->Watch(trial.prefix, trial.start, dropped_wakes.Function()).reset();
  const int when_dropped = dropped_wakes.count();
  for (int step = 0; step < 3; ++step) {
    const int handled = wakes.count();
    KEELSON_RETURN_IF_ERROR(step < 2 ? trial.Write("a", Cat(step)) : trial.Erase("a"));
    KEELSON_RETURN_IF_ERROR(FollowWakes(trial, *watch, wakes, handled));
  }
  return Expect(dropped_wakes.count() == when_dropped, "a destroyed watch was woken");
}

absl::Status CheckIdleWatch(Trial& trial) {
  const auto watch = trial.store->Watch(trial.prefix, trial.start, nullptr);
  KEELSON_RETURN_IF_ERROR(trial.Drain(*watch).status());
  for (int round = 0; round < 2; ++round) {
    KEELSON_RETURN_IF_ERROR(trial.WriteElsewhere().status());
    KEELSON_ASSIGN_OR_RETURN(const Revision now, trial.WriteElsewhere());
    KEELSON_RETURN_IF_ERROR(trial.store->Compact(trial.ctx, now));
    KEELSON_RETURN_IF_ERROR(trial.Write("a", Cat(round)));
    const absl::StatusOr<Changes> seen = trial.Drain(*watch);
    KEELSON_RETURN_IF_ERROR(
        ExpectOutcome("a watch that was idle during a compaction", seen.status(), "OK"));
    KEELSON_RETURN_IF_ERROR(ExpectChanges(*seen, {trial.history.back()}));
  }
  return absl::OkStatus();
}

constexpr std::array<Check, 13> kCallChecks = {{
    {"get and put", CheckGetAndPut},
    {"guards", CheckGuards},
    {"delete", CheckDelete},
    {"any bytes", CheckAnyBytes},
    {"paging", CheckPaging},
    {"past revisions", CheckPastRevisions},
    {"compaction", CheckCompaction},
    {"ttl", CheckTtl},
    {"ended context", CheckEndedContext},
    {"batches", CheckBatches},
    {"future watch", CheckFutureWatch},
    {"wake", CheckWake},
    {"idle watch", CheckIdleWatch},
}};

}  // namespace

std::span<const Check> CallChecks() { return kCallChecks; }

}  // namespace keelson::testing::contract
