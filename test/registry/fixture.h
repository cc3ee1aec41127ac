// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "crate.pb.h"
#include "keelson/meta/errors.h"
#include "keelson/registry/registry.h"
#include "support/check.h"
#include "support/wake_signal.h"

namespace keelson::test {

// The memory store, with a say over each write and range.
class SpiedStorage final : public Storage {
 public:
  explicit SpiedStorage(std::shared_ptr<Storage> inner) : real(std::move(inner)) {}

  absl::StatusOr<RecordPtr> Get(const Context& ctx, std::string_view key) override;
  absl::StatusOr<Page> Range(const Context& ctx, const RangeOptions& options) override;
  absl::StatusOr<RecordPtr> Put(const Context& ctx, std::string_view key, std::string value,
                                const PutOptions& options) override;
  absl::StatusOr<Revision> Delete(const Context& ctx, std::string_view key,
                                  Revision expected) override;
  std::unique_ptr<StorageWatch> Watch(std::string prefix, Revision after,
                                      std::function<void()> wake) override;
  absl::StatusOr<Revision> CurrentRevision(const Context& ctx) override;
  absl::Status Compact(const Context& ctx, Revision revision) override;

  const std::shared_ptr<Storage> real;
  // Runs before a "put", "delete" or "range", and may fail it.
  std::function<absl::Status(std::string_view verb)> before = [](std::string_view) {
    return absl::OkStatus();
  };
  // New watches are never woken, as when the changes of another process have not arrived yet.
  bool silent = false;
};

// An open watch, read as text such as "ADDED a, DELETED b".
class Observer {
 public:
  Observer(rest::Watcher& watcher, const rest::Call& call, const rest::WatchOptions& options);

  // All there is now, with "ended" or an error's reason last.
  std::string Drain();
  // Waits for at least one event.
  std::string Await();

  Signal woken;
  std::unique_ptr<rest::Watch> watch;
  std::vector<Crate> objects;  // Of the last Drain.
};

using Edit = std::function<void(Crate&)>;

Crate CrateOf(const SharedObject& shared);
Crate Named(const std::string& name, const Edit& edit = {});
Edit Labelled(const std::string& key, const std::string& value);
Edit Finalized(const std::string& finalizer);
Edit OnNode(const std::string& node);
Edit Sized(int size);
// "200", or a failure's code and reason, and the fields that it blames.
std::string Verdict(const absl::Status& status);
template <typename T>
std::string Verdict(const absl::StatusOr<T>& result) {
  return Verdict(result.status());
}

// A store of crates that can be selected by `node`, in the namespace "ns".
struct Crates {
  // `strategy` and `options` count from the next Open.
  explicit Crates(HistoryLimits history = {});
  void Open();
  // As another server on the same storage would have it.
  std::shared_ptr<Store> Twin();

  rest::Call At(std::string name = "", std::string namespace_name = "ns") const;
  absl::StatusOr<SharedObject> TryCreate(const Crate& crate, const rest::CreateOptions& how = {});
  Crate Create(const std::string& name, const Edit& edit = {});
  absl::StatusOr<SharedObject> TryGet(const std::string& name);
  Crate Get(const std::string& name);
  absl::StatusOr<rest::UpdateResult> Put(const Crate& crate, const rest::UpdateOptions& how = {});
  absl::StatusOr<rest::UpdateResult> TryPatch(const std::string& name, const Edit& edit);
  Crate Patch(const std::string& name, const Edit& edit);
  // `request` is a DeleteOptions in JSON.
  absl::StatusOr<rest::DeleteResult> Delete(const std::string& name,
                                            std::string_view request = "{}");
  std::string Version();

  Context ctx = TestContext();
  std::shared_ptr<ManualClock> clock = std::make_shared<ManualClock>();
  std::shared_ptr<SpiedStorage> storage;
  rest::Strategy strategy;
  RegistryOptions options;
  std::optional<Registry> registry;
  std::shared_ptr<Store> store;
};

// "a b c".
std::string Names(const rest::ListResult& list);
rest::Mutation Editing(Edit edit);

}  // namespace keelson::test
