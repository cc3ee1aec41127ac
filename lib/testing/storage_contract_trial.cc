// SPDX-License-Identifier: Apache-2.0
#include "testing/storage_contract_trial.h"

#include <algorithm>
#include <iterator>
#include <random>
#include <set>
#include <thread>

#include "base/guarded.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"

namespace keelson::testing::contract {

absl::Status Trial::Write(std::string_view name, std::string value,
                          std::optional<absl::Duration> ttl) {
  const RecordPtr before = RecordAt(history, Key(name), last());
  KEELSON_ASSIGN_OR_RETURN(
      const RecordPtr written,
      store->Put(ctx, Key(name), value, {.expected = before ? before->modified : 0, .ttl = ttl}));
  KEELSON_RETURN_IF_ERROR(Expect(written != nullptr, "Put returned no record"));
  const Revision revision = written->modified;
  KEELSON_RETURN_IF_ERROR(
      Expect(revision > last(), "a Put after revision ", last(), " got revision ", revision));
  KEELSON_RETURN_IF_ERROR(Expect(written->expires.has_value() == ttl.has_value(),
                                 "Put must return an expiry time for a TTL, and only then"));
  const auto after = std::make_shared<Record>(
      Record{Key(name), std::move(value), before ? before->created : revision, revision});
  history.push_back({revision, before, after});
  return ExpectRecords("Put", {written}, {after});
}

absl::Status Trial::Erase(std::string_view name) {
  const RecordPtr before = RecordAt(history, Key(name), last());
  KEELSON_ASSIGN_OR_RETURN(const Revision revision,
                           store->Delete(ctx, Key(name), before->modified));
  KEELSON_RETURN_IF_ERROR(
      Expect(revision > last(), "a Delete after revision ", last(), " got revision ", revision));
  history.push_back({revision, before, nullptr});
  return absl::OkStatus();
}

absl::StatusOr<Revision> Trial::WriteElsewhere() {
  KEELSON_ASSIGN_OR_RETURN(const Revision now, store->CurrentRevision(ctx));
  // '.' and '0' sort on either side of '/'.
  const std::string key = Cat(prefix.substr(0, prefix.size() - 1), now % 2 == 0 ? "." : "0", now);
  KEELSON_ASSIGN_OR_RETURN(const RecordPtr record, store->Put(ctx, key, "elsewhere", {}));
  return record->modified;
}

absl::Status Trial::Churn(int writes) {
  std::mt19937 random(options.seed + history.size());
  for (int i = 0; i < writes; ++i) {
    const std::string name = Cat("k", random() % 4);
    const bool erase = i % 3 == 2 && RecordAt(history, Key(name), last()) != nullptr;
    KEELSON_RETURN_IF_ERROR(erase ? Erase(name) : Write(name, Cat("v", history.size())));
    if (i % 5 == 1) KEELSON_RETURN_IF_ERROR(WriteElsewhere().status());
  }
  return absl::OkStatus();
}

absl::Status Trial::ExpectContents(Revision revision) const {
  KEELSON_ASSIGN_OR_RETURN(const Storage::Page page,
                           store->Range(ctx, {.prefix = prefix, .revision = revision}));
  const std::string call = Cat("a Range at revision ", revision);
  KEELSON_RETURN_IF_ERROR(
      Expect(revision == 0 ? page.revision >= last() : page.revision == revision, call,
             " read revision ", page.revision, "; the last write was ", last()));
  return ExpectRecords(call, page.records, RecordsAt(history, page.revision));
}

absl::StatusOr<Changes> Trial::Drain(StorageWatch& watch, std::size_t limit) const {
  Changes seen;
  for (bool more = true; more;) {
    KEELSON_RETURN_IF_ERROR(ctx.status());
    KEELSON_ASSIGN_OR_RETURN(const StorageWatch::Batch batch,
                             watch.Read(ctx, {.limit = limit, .fresh = true}));
    seen.insert(seen.end(), batch.changes.begin(), batch.changes.end());
    more = batch.more;
  }
  return seen;
}

absl::StatusOr<Changes> Trial::ChangesAfter(Revision revision, std::size_t limit) const {
  return Drain(*store->Watch(prefix, revision, nullptr), limit);
}

absl::Status Trial::PassTime(absl::Duration duration) const {
  if (!options.pass_time) return ctx.Sleep(duration);
  options.pass_time(duration);
  return absl::OkStatus();
}

absl::Status Trial::AwaitExpiry(std::string_view name) const {
  const Context patient = ctx.WithTimeout(options.patience);
  do {
    const absl::Status found = store->Get(ctx, Key(name)).status();
    if (!found.ok()) return IsNotFound(found) ? absl::OkStatus() : found;
  } while (patient.Sleep(absl::Milliseconds(10)).ok());
  return absl::InternalError(Cat("key ", Quote(Key(name)), " outlived its TTL"));
}

std::function<void()> WakeCount::Function() {
  return [this] {
    const std::lock_guard lock(mutex_);
    ++count_;
    called_.notify_all();
  };
}

int WakeCount::count() const {
  const std::lock_guard lock(mutex_);
  return count_;
}

absl::Status WakeCount::Await(const Context& ctx, int seen) {
  std::unique_lock lock(mutex_);
  return ctx.Wait(lock, called_, [&] { return count_ > seen; });
}

namespace {

std::string KeyChanged(const Change& change) {
  const RecordPtr& record = change.after ? change.after : change.before;
  return record ? record->key : "";
}

}  // namespace

RecordPtr RecordAt(const Changes& history, std::string_view key, Revision revision) {
  const auto found = std::find_if(history.rbegin(), history.rend(), [&](const Change& change) {
    return change.revision <= revision && KeyChanged(change) == key;
  });
  return found == history.rend() ? nullptr : found->after;
}

Records RecordsAt(const Changes& history, Revision revision) {
  std::map<std::string, RecordPtr> latest;
  for (const Change& change : history) {
    if (change.revision <= revision) latest[KeyChanged(change)] = change.after;
  }
  Records records;
  for (const auto& [key, record] : latest) {
    if (record) records.push_back(record);
  }
  return records;
}

Changes Between(const Changes& history, Revision after, Revision through) {
  Changes part;
  std::copy_if(history.begin(), history.end(), std::back_inserter(part), [&](const Change& change) {
    return change.revision > after && change.revision <= through;
  });
  return part;
}

std::string Describe(const RecordPtr& record) {
  if (record == nullptr) return "nothing";
  const std::string& value = record->value;
  const std::string shown =
      value.size() <= 32 ? Quote(value)
                         : Cat(value.size(), " bytes with hash ", std::hash<std::string>()(value));
  return Cat(Quote(record->key), "=", shown, " (created ", record->created, ", modified ",
             record->modified, ")");
}

std::string Describe(const Change& change) {
  return Cat("revision ", change.revision, ", from ", Describe(change.before), " to ",
             Describe(change.after));
}

std::string Outcome(const absl::Status& status) {
  if (IsNotFound(status)) return "NotFound";
  if (IsAlreadyExists(status)) return "AlreadyExists";
  if (IsConflict(status)) return "Conflict";
  if (IsExpired(status)) return "Expired";
  return absl::StatusCodeToString(status.code());
}

absl::Status ExpectOutcome(std::string_view call, const absl::Status& got, std::string_view want) {
  return Expect(Outcome(got) == want, call, " gave ", Outcome(got), " ",
                Quote(ToStd(got.message())), ", not ", want);
}

absl::Status ExpectRecords(std::string_view call, const Records& got, const Records& want) {
  for (std::size_t i = 0; i < std::max(got.size(), want.size()); ++i) {
    const std::string have = Describe(i < got.size() ? got[i] : nullptr);
    const std::string need = Describe(i < want.size() ? want[i] : nullptr);
    KEELSON_RETURN_IF_ERROR(Expect(have == need, call, " returned ", have, " in place of ", need));
  }
  return absl::OkStatus();
}

absl::Status ExpectOrdered(const Changes& seen) {
  const auto late = std::ranges::is_sorted_until(seen, {}, &Change::revision);
  if (late == seen.end()) return absl::OkStatus();
  return absl::InternalError(Cat("a watch returned revision ", late->revision, " after revision ",
                                 std::prev(late)->revision));
}

absl::Status ExpectNoDuplicate(const Changes& seen) {
  std::set<std::pair<Revision, std::string>> distinct;
  for (const Change& change : seen) {
    if (distinct.emplace(change.revision, KeyChanged(change)).second) continue;
    return absl::InternalError(Cat("a watch repeated ", Describe(change)));
  }
  return absl::OkStatus();
}

namespace {

absl::Status ExpectAmong(const Changes& some, const Changes& all, std::string_view otherwise) {
  std::set<std::string> known;
  for (const Change& change : all) known.insert(Describe(change));
  for (const Change& change : some) {
    const std::string described = Describe(change);
    KEELSON_RETURN_IF_ERROR(Expect(known.contains(described), otherwise, described));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ExpectNoGap(const Changes& seen, const Changes& written) {
  return ExpectAmong(written, seen, "a watch missed or altered ");
}

absl::Status ExpectChanges(const Changes& seen, const Changes& written) {
  KEELSON_RETURN_IF_ERROR(ExpectOrdered(seen));
  KEELSON_RETURN_IF_ERROR(ExpectNoDuplicate(seen));
  KEELSON_RETURN_IF_ERROR(ExpectNoGap(seen, written));
  return ExpectAmong(seen, written, "a watch should not have returned ");
}

absl::Status RunTogether(int threads, const std::function<absl::Status(int)>& body) {
  std::vector<absl::Status> results(threads);
  std::vector<std::jthread> running;
  running.reserve(threads);
  for (int i = 0; i < threads; ++i) {
    running.emplace_back([&, i] { results[i] = Guarded([&] { return body(i); }); });
  }
  running.clear();
  absl::Status first;
  for (const absl::Status& result : results) first.Update(result);
  return first;
}

}  // namespace keelson::testing::contract
