// SPDX-License-Identifier: Apache-2.0
#include "keelson/storage_sqlite/sqlite.h"

#include <sqlite3.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <random>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "keelson/meta/errors.h"
#include "keelson/testing/storage_contract.h"
#include "support/check.h"
#include "support/temp_dir.h"
#include "support/wake_signal.h"

namespace keelson {
namespace {

namespace fs = std::filesystem;
using test::Contains;
using test::MessageOf;
using test::Ok;

std::string BytesOf(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

void Overwrite(const std::string& path, std::size_t offset, const std::string& bytes) {
  std::fstream file(path, std::ios::binary | std::ios::in | std::ios::out);
  file.seekp(static_cast<std::streamoff>(offset)) << bytes;
}

void RunSql(const std::string& path, const char* sql) {
  sqlite3* database = nullptr;
  REQUIRE(sqlite3_open(path.c_str(), &database) == SQLITE_OK);
  CHECK(sqlite3_exec(database, sql, nullptr, nullptr, nullptr) == SQLITE_OK);
  sqlite3_close(database);
}

// While it lives, the kernel lets no file of this process be written past `bytes`.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    ::getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    ::setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit before_{};
};

struct SqliteFixture {
  absl::StatusOr<std::shared_ptr<Storage>> Open(const std::string& file) const {
    return OpenSqliteStorage({.path = file, .clock = clock});
  }

  void Reopen() {
    storage.reset();
    storage = Ok(Open(path));
  }

  // Everything that a store must keep.
  std::string Dump(Storage& store) const {
    const Storage::Page page = Ok(store.Range(ctx, {}));
    std::ostringstream text;
    text << page.revision;
    for (const RecordPtr& record : page.records) {
      text << ' ' << record->key << '=' << std::hash<std::string>()(record->value) << '@'
           << record->created << '-' << record->modified << '/'
           << record->expires.value_or(absl::InfiniteFuture());
    }
    return text.str();
  }

  void AwaitGone(const std::string& key) const {
    test::Signal changed;
    const auto watch = storage->Watch(key, 0, [&] { changed.Raise(); });
    while (storage->Get(ctx, key).ok()) REQUIRE_OK(changed.Await(ctx));
  }

  Context ctx = test::TestContext();
  test::TempDir directory;
  std::string path = directory / "store.db";
  std::shared_ptr<ManualClock> clock = std::make_shared<ManualClock>();
  std::shared_ptr<Storage> storage = Ok(Open(path));
};

TEST_CASE_METHOD(SqliteFixture, "the SQLite store keeps the storage contract") {
  int stores = 0;
  const testing::StorageContractReport report = testing::CheckStorageContract(
      ctx, {.make = [&] { return Open(directory / std::to_string(++stores)); },
            .reopen = [&] { return Open(directory / std::to_string(stores)); },
            .pass_time = [&](absl::Duration time) { clock->Advance(time); }});
  CHECK(report.Failures() == "");
  CHECK(report.skipped.empty());
}

TEST_CASE_METHOD(SqliteFixture, "any bytes survive a restart, and the revision never goes back") {
  const std::string odd("\0\xff'); DROP TABLE records; --", 28);
  const RecordPtr first = Ok(storage->Put(ctx, odd, "1", {}));
  REQUIRE_OK(storage->Put(ctx, odd, odd, {first->modified}));
  REQUIRE_OK(storage->Put(ctx, "empty", "", {}));
  REQUIRE_OK(storage->Put(ctx, "large", std::string(3 << 20, 'x'), {}));
  const Revision last = Ok(storage->Delete(ctx, "x", Ok(storage->Put(ctx, "x", "", {}))->modified));
  REQUIRE_OK(storage->Compact(ctx, last));
  const std::string before = Dump(*storage);

  Reopen();

  CHECK(Dump(*storage) == before);
  CHECK(Ok(storage->Put(ctx, "next", "", {}))->modified == last + 1);
}

TEST_CASE_METHOD(SqliteFixture,
                 "after a restart a watch resumes if it missed nothing, or expires") {
  const Revision older = Ok(storage->Put(ctx, "a", "", {}))->modified;
  const Revision newest = Ok(storage->Put(ctx, "b", "", {}))->modified;
  Reopen();
  REQUIRE_OK(storage->Put(ctx, "c", "", {}));

  CHECK(IsExpired(storage->Watch("", older, {})->Read(ctx, {}).status()));
  const StorageWatch::Batch batch = Ok(storage->Watch("", newest, {})->Read(ctx, {}));
  REQUIRE(batch.changes.size() == 1);
  CHECK(batch.changes[0].after->key == "c");
}

TEST_CASE_METHOD(SqliteFixture, "a TTL runs on across a restart") {
  REQUIRE_OK(storage->Put(ctx, "soon", "", {.ttl = absl::Minutes(1)}));
  REQUIRE_OK(storage->Put(ctx, "late", "", {.ttl = absl::Minutes(3)}));
  storage.reset();
  clock->Advance(absl::Minutes(2));
  Reopen();

  AwaitGone("soon");
  CHECK_OK(storage->Get(ctx, "late"));
  clock->Advance(absl::Minutes(1));
  AwaitGone("late");
  Reopen();
  CHECK(Dump(*storage) == "5");
}

TEST_CASE_METHOD(SqliteFixture, "writers that race for one key and share commits lose no update") {
  std::vector<std::jthread> writers;
  writers.reserve(8);
  REQUIRE_OK(storage->Put(ctx, "count", "0", {}));
  for (int writer = 0; writer < 8; ++writer) {
    writers.emplace_back([this, writer] {
      for (int done = 0; done < 20 && !ctx.done();) {
        const RecordPtr old = storage->Get(ctx, "count").value();
        const std::string next = std::to_string(std::stoi(old->value) + 1);
        if (!storage->Put(ctx, "count", next, {old->modified}).ok()) continue;
        storage->Put(ctx, next, std::to_string(writer), {}).IgnoreError();
        ++done;
      }
    });
  }
  writers.clear();
  Reopen();

  CHECK(Ok(storage->Get(ctx, "count"))->value == "160");
  CHECK(Ok(storage->Range(ctx, {})).records.size() == 161);
  CHECK(Ok(storage->CurrentRevision(ctx)) == 322);
}

TEST_CASE_METHOD(SqliteFixture,
                 "the files stay small under churn, and only their owner reads them") {
  std::vector<Revision> revisions(10);
  for (std::size_t i = 0; i < 400; ++i) {  // 40 MB in all.
    Revision& revision = revisions[i % revisions.size()];
    const std::string key = std::to_string(i % revisions.size());
    revision = Ok(storage->Put(ctx, key, std::string(100'000, 'x'), {revision}))->modified;
  }
  std::uintmax_t total = 0;
  for (const fs::directory_entry& file : fs::directory_iterator(directory.path())) {
    CAPTURE(file.path());
    CHECK(file.status().permissions() == (fs::perms::owner_read | fs::perms::owner_write));
    total += file.file_size();
  }
  CHECK(total < 7'000'000);
}

TEST_CASE_METHOD(SqliteFixture, "a store that is open is refused, also through a symbolic link") {
  fs::create_symlink(path, directory / "link");
  for (const std::string& name : {path, directory / "link", directory / "./store.db"}) {
    const auto second = Open(name);
    CHECK(absl::IsFailedPrecondition(second.status()));
    CHECK_THAT(MessageOf(second), Contains("is in use"));
  }
  CHECK_OK(storage->Put(ctx, "a", "", {}));
}

TEST_CASE_METHOD(SqliteFixture, "a path that cannot hold a store is refused") {
  CHECK(absl::IsInvalidArgument(Open("").status()));
  CHECK(absl::IsNotFound(Open(directory / "absent/store.db").status()));
  CHECK_THAT(MessageOf(Open(directory.path())), Contains("not a regular file"));
}

TEST_CASE_METHOD(SqliteFixture, "a foreign, newer or damaged file is refused and left as it was") {
  for (int i = 0; i < 20; ++i) {
    REQUIRE_OK(storage->Put(ctx, std::to_string(i), "needle" + std::string(1000, 'x'), {}));
  }
  const std::string log = BytesOf(path + "-wal");
  storage.reset();
  const std::string good = BytesOf(path);

  struct Case {
    const char* name;
    const char* message;
    std::function<void(const std::string&)> spoil;
  };
  const auto sql = [](const char* text) {
    return [text](const auto& file) { RunSql(file, text); };
  };
  const std::vector<Case> cases = {
      {"text", "not a keelson store", [](const auto& file) { std::ofstream(file) << "notes"; }},
      {"foreign", "not a keelson store", sql("PRAGMA application_id = 0")},
      {"newer", "has format 2", sql("PRAGMA user_version = 2")},
      {"no-table", "is damaged", sql("DROP TABLE records")},
      {"revision", "is damaged", sql("UPDATE state SET revision = revision + 1")},
      {"cut", "is damaged",
       [&](const auto& file) { fs::resize_file(file, good.rfind("needle") / 4096 * 4096); }},
      {"page", "is damaged", [](const auto& file) { Overwrite(file, 8192, std::string(64, 'z')); }},
      {"bit", "is damaged", [&](const auto& file) { Overwrite(file, good.rfind("needle"), "o"); }},
      {"log-only", "is damaged",
       [&](const auto& file) {
         fs::resize_file(file, 0);
         std::ofstream(file + "-wal", std::ios::binary) << log;
       }},
  };
  for (const Case& each : cases) {
    CAPTURE(each.name);
    const std::string file = directory / each.name;
    fs::copy_file(path, file);
    each.spoil(file);
    const std::string before = BytesOf(file) + BytesOf(file + "-wal");

    CHECK_THAT(MessageOf(Open(file)), Contains(each.message) && Contains(each.name));
    const bool unchanged = BytesOf(file) + BytesOf(file + "-wal") == before;
    CHECK(unchanged);
  }
}

TEST_CASE_METHOD(SqliteFixture, "a write with no room changes nothing, and works once there is") {
  REQUIRE_OK(storage->Put(ctx, "kept", "1", {}));
  const std::string before = Dump(*storage);
  const auto watch = storage->Watch("", Ok(storage->CurrentRevision(ctx)), {});
  // The larger one does not fit SQLite's cache, and so fails before its commit.
  for (const std::size_t size : {std::size_t{200'000}, std::size_t{5'000'000}}) {
    const absl::Status refused = [&] {
      const FileSizeLimit limit(100'000);
      return storage->Put(ctx, "big", std::string(size, 'x'), {}).status();
    }();
    CHECK(absl::IsUnavailable(refused));
    CHECK(IsStorageFull(refused));
    CHECK_THAT(MessageOf(refused), Contains("nothing was written"));
  }
  CHECK(Dump(*storage) == before);
  CHECK(Ok(watch->Read(ctx, {})).changes.empty());

  REQUIRE_OK(storage->Put(ctx, "big", std::string(200'000, 'y'), {}));
  REQUIRE_OK(BackUpSqliteStorage(path, directory / "copy"));
  CHECK(Dump(*Ok(Open(directory / "copy"))) == Dump(*storage));
}

TEST_CASE_METHOD(SqliteFixture, "a backup under writes is one revision, and replaces no file") {
  REQUIRE_OK(storage->Put(ctx, "first", "", {}));
  const std::string copy = directory / "it's a copy";
  {
    const std::jthread writer([this](const std::stop_token& stop) {
      for (int i = 0; !stop.stop_requested(); ++i) {
        storage->Put(ctx, std::to_string(i), "", {}).IgnoreError();
      }
    });
    REQUIRE_OK(BackUpSqliteStorage(path, copy));
  }
  CHECK(fs::status(copy).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK(absl::IsAlreadyExists(BackUpSqliteStorage(path, copy)));
  CHECK(absl::IsNotFound(BackUpSqliteStorage(directory / "absent", directory / "other")));

  const Storage::Page page = Ok(Ok(Open(copy))->Range(ctx, {}));
  CHECK(page.revision >= 2);
  CHECK(std::ssize(page.records) == page.revision - 1);
}

TEST_CASE_METHOD(SqliteFixture, "after a checkpoint, no file holds a deleted or replaced value") {
  // Enough small rows of changing size that SQLite moves them between pages.
  std::mt19937 random(7);
  std::map<std::string, RecordPtr> live;
  std::vector<std::string> dead;
  for (int step = 0; step < 1500; ++step) {
    const std::string key = std::to_string(random() % 400);
    const std::string mark = "<" + std::to_string(step) + " secret>";
    RecordPtr& record = live[key];
    const Revision expected = record != nullptr ? record->modified : 0;
    if (record != nullptr) dead.push_back(record->value.substr(0, record->value.find('>') + 1));
    if (record != nullptr && random() % 2 == 0) {
      REQUIRE_OK(storage->Delete(ctx, key, expected));
      record = nullptr;
    } else {
      const std::size_t size = random() % (step % 20 == 0 ? 20'000 : 700);
      record = Ok(storage->Put(ctx, key, mark + std::string(size, '.'), {.expected = expected}));
    }
  }
  const std::string before = Dump(*storage);
  REQUIRE_OK(storage->Checkpoint(ctx));

  const std::string bytes = BytesOf(path) + BytesOf(path + "-wal");
  std::erase_if(dead, [&](const std::string& mark) { return bytes.find(mark) == bytes.npos; });
  CHECK(dead == std::vector<std::string>());
  fs::copy_file(path, directory / "copy");
  CHECK(Dump(*Ok(Open(directory / "copy"))) == before);
}

}  // namespace
}  // namespace keelson
