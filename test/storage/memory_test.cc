// SPDX-License-Identifier: Apache-2.0
#include "keelson/storage/memory.h"

#include <map>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "keelson/meta/errors.h"
#include "support/check.h"
#include "support/wake_signal.h"

namespace keelson {
namespace {

using test::Ok;

struct MemoryFixture {
  explicit MemoryFixture(HistoryLimits history = {})
      : storage(MakeMemoryStorage({.clock = clock, .history = history})) {}

  // Whatever was there.
  Revision Set(const std::string& key, std::string value = "v") {
    const auto old = storage->Get(ctx, key);
    return Ok(storage->Put(ctx, key, std::move(value), {old.ok() ? (*old)->modified : 0}))
        ->modified;
  }

  std::string Dump(const Storage::RangeOptions& range) const {
    const Storage::Page page = Ok(storage->Range(ctx, range));
    std::string text;
    for (const RecordPtr& record : page.records) text += record->key + "=" + record->value + " ";
    return text + "+" + std::to_string(page.remaining);
  }

  Context ctx = test::TestContext();
  std::shared_ptr<ManualClock> clock = std::make_shared<ManualClock>();
  std::shared_ptr<Storage> storage;
};

TEST_CASE_METHOD(MemoryFixture, "a write needs the key's revision, and a refusal changes nothing") {
  const RecordPtr first = Ok(storage->Put(ctx, "a", "1", {}));
  CHECK(IsAlreadyExists(storage->Put(ctx, "a", "2", {}).status()));
  CHECK(IsConflict(storage->Put(ctx, "a", "2", {first->modified + 1}).status()));
  CHECK(IsNotFound(storage->Put(ctx, "b", "2", {first->modified}).status()));
  CHECK(IsConflict(storage->Delete(ctx, "a", first->modified + 1).status()));
  CHECK(IsNotFound(storage->Delete(ctx, "b", 1).status()));
  CHECK(absl::IsDeadlineExceeded(
      storage->Put(ctx.WithTimeout(absl::ZeroDuration()), "c", "1", {}).status()));
  CHECK(Ok(storage->CurrentRevision(ctx)) == first->modified);

  const RecordPtr second = Ok(storage->Put(ctx, "a", "2", {first->modified}));
  CHECK(second->created == first->modified);
  CHECK(Ok(storage->Get(ctx, "a")) == second);
  CHECK(Ok(storage->Delete(ctx, "a", second->modified)) == second->modified + 1);
  CHECK(IsNotFound(storage->Get(ctx, "a").status()));
}

TEST_CASE_METHOD(MemoryFixture, "a range stays within its prefix, wherever it starts") {
  for (const char* key : {"a", "b/1", "b/2", "b0", "\xff\xff"}) Set(key);
  CHECK(Dump({.prefix = "b/"}) == "b/1=v b/2=v +0");
  CHECK(Dump({.prefix = "b/", .start = "a", .limit = 1}) == "b/1=v +1");
  CHECK(Dump({.prefix = "b/", .start = "b/2"}) == "b/2=v +0");
  CHECK(Dump({.prefix = "b/", .start = "c"}) == "+0");
  CHECK(Dump({.prefix = "\xff"}) == "\xff\xff=v +0");
  CHECK(Dump({.limit = 1}) == "a=v +4");
}

TEST_CASE_METHOD(MemoryFixture, "a range at any past revision agrees with a simple model") {
  std::mt19937 random(7);
  std::map<Revision, std::string> expected;
  std::map<std::string, std::string> model;
  for (int step = 0; step < 200; ++step) {
    const std::string key = "k" + std::to_string(random() % 9);
    if (random() % 3 == 0 && model.erase(key) != 0) {
      Ok(storage->Delete(ctx, key, Ok(storage->Get(ctx, key))->modified));
    } else {
      Set(key, model[key] = std::to_string(step));
    }
    std::string text;
    int count = 0;
    for (auto next = model.lower_bound("k2"); next != model.end(); ++next) {
      if (++count <= 3) text += next->first + "=" + next->second + " ";
    }
    expected[Ok(storage->CurrentRevision(ctx))] =
        text + "+" + std::to_string(std::max(count - 3, 0));
  }
  for (const auto& [revision, text] : expected) {
    CHECK(Dump({.prefix = "k", .start = "k2", .limit = 3, .revision = revision}) == text);
  }
}

TEST_CASE_METHOD(MemoryFixture, "compaction keeps its own revision and nothing before it") {
  Set("a", "1");
  const Revision kept = Set("a", "2");
  const Revision last = Set("a", "3");
  REQUIRE_OK(storage->Compact(ctx, kept));
  CHECK(Dump({.revision = kept}) == "a=2 +0");
  CHECK(Ok(storage->Watch("", kept, {})->Read(ctx, {})).changes.size() == 1);
  CHECK(IsExpired(storage->Range(ctx, {.revision = kept - 1}).status()));
  CHECK(IsExpired(storage->Watch("", kept - 1, {})->Read(ctx, {}).status()));
  CHECK(absl::IsOutOfRange(storage->Range(ctx, {.revision = last + 1}).status()));
  CHECK(absl::IsOutOfRange(storage->Compact(ctx, last + 1)));
}

TEST_CASE("history is bounded by count and by bytes, and lets go of its records") {
  MemoryFixture memory(GENERATE(HistoryLimits{.max_changes = 3}, HistoryLimits{.max_bytes = 350}));
  const Revision first = memory.Set("a", std::string(100, 'x'));
  const std::weak_ptr<const Record> oldest = Ok(memory.storage->Get(memory.ctx, "a"));
  for (int i = 0; i < 10; ++i) memory.Set("a", std::string(100, 'x'));
  CHECK(oldest.expired());
  CHECK(IsExpired(memory.storage->Range(memory.ctx, {.revision = first + 6}).status()));
  CHECK_OK(memory.storage->Range(memory.ctx, {.revision = first + 7}));
}

TEST_CASE_METHOD(MemoryFixture, "a watch reads its prefix's changes in batches") {
  const Revision start = Set("a/0");
  const auto watch = storage->Watch("a/", start, {});
  Set("a/1", "new");
  Set("b/1");
  const Revision removed = Ok(storage->Delete(ctx, "a/0", start));

  const StorageWatch::Batch first = Ok(watch->Read(ctx, {.limit = 1}));
  REQUIRE(first.changes.size() == 1);
  CHECK((first.more && first.changes[0].before == nullptr));
  CHECK(first.changes[0].after->value == "new");
  const StorageWatch::Batch second = Ok(watch->Read(ctx, {.limit = 1}));
  REQUIRE(second.changes.size() == 1);
  CHECK((!second.more && second.changes[0].after == nullptr));
  CHECK(second.changes[0].before->key == "a/0");
  CHECK(second.through == removed);
}

TEST_CASE("a watch is not woken by other keys, and does not expire while it is idle") {
  MemoryFixture memory({.max_changes = 2});
  int wakes = 0;
  const auto idle = memory.storage->Watch("a/", 1, [&] { ++wakes; });
  const auto lagging = memory.storage->Watch("b/", 1, {});
  for (int i = 0; i < 10; ++i) memory.Set("b/1");
  CHECK(wakes == 0);
  memory.Set("a/1");
  CHECK(wakes == 1);
  CHECK(Ok(idle->Read(memory.ctx, {})).changes.size() == 1);
  CHECK(IsExpired(lagging->Read(memory.ctx, {}).status()));
}

TEST_CASE_METHOD(MemoryFixture, "a watch from the future starts there") {
  const auto watch = storage->Watch("", 3, {});
  Set("a");
  CHECK(Ok(watch->Read(ctx, {})).changes.empty());
  Set("b");
  Set("c");
  const StorageWatch::Batch batch = Ok(watch->Read(ctx, {}));
  REQUIRE(batch.changes.size() == 1);
  CHECK(batch.changes[0].after->key == "c");
}

TEST_CASE_METHOD(MemoryFixture, "a key expires by the clock, unless a later write says otherwise") {
  Ok(storage->Put(ctx, "late", "v", {.ttl = absl::Hours(1)}));
  Ok(storage->Put(ctx, "kept", "v", {.ttl = absl::Seconds(1)}));
  Set("kept");
  const RecordPtr soon = Ok(storage->Put(ctx, "soon", "v", {.ttl = absl::Seconds(5)}));
  CHECK(soon->expires == clock->Now() + absl::Seconds(5));

  test::Signal changed;
  const auto watch = storage->Watch("", soon->modified, [&] { changed.Raise(); });
  clock->Advance(absl::Seconds(5));
  REQUIRE_OK(changed.Await(ctx));
  CHECK(Ok(watch->Read(ctx, {})).changes.at(0).before == soon);
  CHECK(Dump({}) == "kept=v late=v +0");
}

TEST_CASE_METHOD(MemoryFixture, "concurrent writers lose no increment, and a watch sees each") {
  constexpr int kWriters = 4;
  constexpr int kEach = 200;
  test::Signal changed;
  const auto watch = storage->Watch("n", Set("n", "0"), [&] { changed.Raise(); });
  std::vector<std::jthread> writers(kWriters);
  for (std::jthread& writer : writers) {
    writer = std::jthread([&] {
      for (int done = 0; done < kEach;) {
        const RecordPtr old = storage->Get(ctx, "n").value();
        const std::string next = std::to_string(std::stoi(old->value) + 1);
        if (storage->Put(ctx, "n", next, {old->modified}).ok()) ++done;
      }
    });
  }
  for (int seen = 0; seen < kWriters * kEach;) {
    REQUIRE_OK(changed.Await(ctx));
    const StorageWatch::Batch batch = Ok(watch->Read(ctx, {}));
    for (const Change& change : batch.changes) {
      REQUIRE(change.after->value == std::to_string(++seen));
    }
  }
}

}  // namespace
}  // namespace keelson
