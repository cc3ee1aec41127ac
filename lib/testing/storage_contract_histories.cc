// SPDX-License-Identifier: Apache-2.0
//
// Clients race and note what they are told. Revisions then put the acknowledged writes in one
// order, and every note must agree with that history.
#include <algorithm>
#include <atomic>
#include <random>
#include <thread>

#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "testing/storage_contract_trial.h"

namespace keelson::testing::contract {
namespace {

constexpr int kClients = 4;
constexpr int kWatchers = 3;
constexpr int kStepsPerClient = 120;
constexpr int kContendedKeys = 5;

void RaiseTo(std::atomic<Revision>& value, Revision floor) {
  Revision old = value;
  while (old < floor && !value.compare_exchange_weak(old, floor)) continue;
}

// What a write that expects `expected` is told when its key holds `current`.
std::string ModelOutcome(const RecordPtr& current, Revision expected) {
  if (current == nullptr) return expected == 0 ? "OK" : "NotFound";
  if (expected == 0) return "AlreadyExists";
  return current->modified == expected ? "OK" : "Conflict";
}

// Whether `key` was in a state that `fits` at `floor` or at some time after it.
bool EverSince(const Changes& history, const std::string& key, Revision floor,
               const std::function<bool(const RecordPtr&)>& fits) {
  if (fits(RecordAt(history, key, floor))) return true;
  return std::ranges::any_of(history, [&](const Change& change) {
    return change.revision > floor && (change.after ? change.after : change.before)->key == key &&
           fits(change.after);
  });
}

class Race {
 public:
  explicit Race(const Trial& trial)
      : trial_(trial), ctx_(trial.ctx), store_(*trial.store), known_(trial.start) {}

  absl::Status Run() {
    absl::Status watched;
    std::jthread watchers([&](const std::stop_token& stop) {
      watched = RunTogether(kWatchers, [&](int id) { return RunWatcher(id, stop); });
    });
    const absl::Status written = RunTogether(kClients, [&](int id) { return RunClient(id); });
    watchers.request_stop();
    watchers.join();
    KEELSON_RETURN_IF_ERROR(written);
    KEELSON_RETURN_IF_ERROR(watched);
    return Judge();
  }

 private:
  // Says whether something that a client was told agrees with the whole history.
  using Note = std::function<absl::Status(const Changes&)>;

  void Add(Note note) {
    const std::lock_guard lock(mutex_);
    notes_.push_back(std::move(note));
  }

  absl::Status RunClient(int id) {
    std::mt19937 random(trial_.options.seed * 100 + id);
    const auto recent = [&] {
      return std::max(trial_.start, known_ - static_cast<Revision>(random() % 6));
    };
    for (int step = 0; step < kStepsPerClient; ++step) {
      const auto dice = random() % 20;
      if (dice == 0) {
        KEELSON_RETURN_IF_ERROR(Compact(recent()));
      } else if (dice < 4) {
        KEELSON_RETURN_IF_ERROR(List(dice == 1 ? recent() : 0).status());
      } else {
        const std::string key = trial_.Key(Cat(random() % kContendedKeys));
        KEELSON_ASSIGN_OR_RETURN(const RecordPtr read, Get(key));
        std::this_thread::yield();
        KEELSON_RETURN_IF_ERROR(Swap(key, read, dice < 8 && read ? "" : Cat(id, ":", step)));
      }
    }
    return absl::OkStatus();
  }

  absl::Status Compact(Revision revision) {
    RaiseTo(compacted_, revision);
    return store_.Compact(ctx_, revision);
  }

  // Passes on any error but an Expired that a compaction accounts for.
  absl::Status Excuse(const absl::Status& error, Revision revision) const {
    if (!IsExpired(error)) return error;
    return Expect(revision < compacted_, "revision ", revision, " expired without a compaction");
  }

  // Returns the revision that was read.
  absl::StatusOr<Revision> List(Revision revision) {
    const Revision floor = revision == 0 ? known_.load() : revision;
    auto page = store_.Range(ctx_, {.prefix = trial_.prefix, .revision = revision});
    if (!page.ok()) {
      KEELSON_RETURN_IF_ERROR(revision == 0 ? page.status() : Excuse(page.status(), revision));
      return revision;
    }
    KEELSON_RETURN_IF_ERROR(Expect(page->revision >= floor, "a Range read revision ",
                                   page->revision, " when ", floor, " was known"));
    RaiseTo(known_, page->revision);
    Add([read = *page](const Changes& history) {
      return ExpectRecords(Cat("a Range that read revision ", read.revision), read.records,
                           RecordsAt(history, read.revision));
    });
    return page->revision;
  }

  // Null when the key is missing.
  absl::StatusOr<RecordPtr> Get(const std::string& key) {
    const Revision floor = known_;
    const absl::StatusOr<RecordPtr> result = store_.Get(ctx_, key);
    if (!result.ok() && !IsNotFound(result.status())) return result.status();
    RecordPtr record = result.value_or(nullptr);
    if (record) RaiseTo(known_, record->modified);
    Add([key, floor, got = Describe(record)](const Changes& history) {
      const auto fits = [&](const RecordPtr& state) { return Describe(state) == got; };
      return Expect(EverSince(history, key, floor, fits), "a Get of ", Quote(key), " returned ",
                    got, " when revision ", floor, " was known");
    });
    return record;
  }

  // Replaces `read` with `value`, or deletes it if that is empty.
  absl::Status Swap(const std::string& key, const RecordPtr& read, const std::string& value) {
    const Revision floor = known_;
    const Revision expected = read ? read->modified : 0;
    const absl::StatusOr<Revision> revision =
        value.empty() ? store_.Delete(ctx_, key, expected) : Put(key, value, expected);
    if (!revision.ok()) {
      Add([key, floor, expected, refusal = revision.status()](const Changes& history) {
        const auto fits = [&](const RecordPtr& state) {
          return ModelOutcome(state, expected) == Outcome(refusal);
        };
        return Expect(EverSince(history, key, floor, fits), "a write of ", Quote(key),
                      " that expected revision ", expected, " gave ", Outcome(refusal), ": ",
                      refusal.message());
      });
      return absl::OkStatus();
    }
    RaiseTo(known_, *revision);
    Change change{*revision, read, nullptr};
    if (!value.empty()) {
      change.after =
          std::make_shared<Record>(Record{key, value, read ? read->created : *revision, *revision});
    }
    const std::lock_guard lock(mutex_);
    history_.push_back(std::move(change));
    return Expect(*revision > floor, "a write got revision ", *revision, " after ", floor);
  }

  absl::StatusOr<Revision> Put(const std::string& key, const std::string& value,
                               Revision expected) {
    KEELSON_ASSIGN_OR_RETURN(const RecordPtr record,
                             store_.Put(ctx_, key, value, {.expected = expected}));
    return record->modified;
  }

  // Lists and watches like an informer, and now and then reconnects.
  absl::Status RunWatcher(int id, const std::stop_token& stop) {
    std::mt19937 random(trial_.options.seed * 100 + kClients + id);
    WakeCount wakes;
    std::unique_ptr<StorageWatch> watch;
    Revision position = trial_.start;
    while (true) {
      KEELSON_RETURN_IF_ERROR(ctx_.status());
      const bool last = stop.stop_requested();
      const int handled = wakes.count();
      if (!watch || random() % 8 == 0) {
        watch = store_.Watch(trial_.prefix, position, wakes.Function());
      }
      const auto batch = watch->Read(ctx_, {.limit = 1 + random() % 8, .fresh = last});
      if (!batch.ok()) {
        KEELSON_RETURN_IF_ERROR(Excuse(batch.status(), position));
        KEELSON_ASSIGN_OR_RETURN(position, List(0));
        watch = nullptr;
        continue;
      }
      KEELSON_RETURN_IF_ERROR(NoteBatch(position, *batch));
      position = batch->through;
      if (batch->more) continue;
      if (last) {
        return Expect(position >= LastWrite(), "a fresh read stopped at revision ", position);
      }
      wakes.Await(ctx_.WithStop(stop), handled).IgnoreError();
    }
  }

  absl::Status NoteBatch(Revision after, const StorageWatch::Batch& batch) {
    Add([after, batch](const Changes& history) {
      return ExpectChanges(batch.changes, Between(history, after, batch.through));
    });
    return Expect(batch.through >= after, "a watch went back from revision ", after, " to ",
                  batch.through);
  }

  Revision LastWrite() {
    const std::lock_guard lock(mutex_);
    return history_.empty() ? 0 : std::ranges::max(history_, {}, &Change::revision).revision;
  }

  absl::Status Judge() {
    KEELSON_RETURN_IF_ERROR(List(0).status());
    std::ranges::sort(history_, {}, &Change::revision);
    Revision previous = 0;
    for (const Change& change : history_) {
      KEELSON_RETURN_IF_ERROR(
          Expect(change.revision > previous, "two writes got revision ", previous));
      const std::string& key = (change.after ? change.after : change.before)->key;
      const std::string held = Describe(RecordAt(history_, key, previous));
      KEELSON_RETURN_IF_ERROR(Expect(held == Describe(change.before), "the key held ", held,
                                     " when the store accepted ", Describe(change)));
      previous = change.revision;
    }
    for (const Note& note : notes_) KEELSON_RETURN_IF_ERROR(note(history_));
    return absl::OkStatus();
  }

  const Trial& trial_;
  const Context& ctx_;
  Storage& store_;
  // The highest revision that a finished call showed: no later call may act on an older state.
  std::atomic<Revision> known_;
  // The highest revision that Compact was called with.
  std::atomic<Revision> compacted_ = 0;

  std::mutex mutex_;
  Changes history_;
  std::vector<Note> notes_;
};

}  // namespace

absl::Status CheckConcurrentHistories(Trial& trial) {
  const absl::Status result = Race(trial).Run();
  return Expect(result.ok(), result.message(), " (seed ", trial.options.seed, ")");
}

}  // namespace keelson::testing::contract
