// SPDX-License-Identifier: Apache-2.0
#include "testing/simulation/observed_storage.h"

#include <utility>

#include "keelson/base/status_macros.h"

namespace keelson::testing::simulation {
namespace {

class Observed final : public Storage {
 public:
  Observed(std::shared_ptr<Storage> next, StorageObserver observer)
      : next_(std::move(next)), observer_(std::move(observer)) {}

  absl::StatusOr<RecordPtr> Put(const Context& ctx, std::string_view key, std::string value,
                                const PutOptions& options) override {
    RecordPtr before = options.expected == 0 ? nullptr : Prepare(ctx, key);
    KEELSON_ASSIGN_OR_RETURN(RecordPtr after, next_->Put(ctx, key, std::move(value), options));
    observer_.written({after->modified, std::move(before), after}, /*touch=*/false);
    return after;
  }

  absl::StatusOr<Revision> Delete(const Context& ctx, std::string_view key,
                                  Revision expected) override {
    RecordPtr before = Prepare(ctx, key);
    KEELSON_ASSIGN_OR_RETURN(const Revision revision, next_->Delete(ctx, key, expected));
    if (before != nullptr) observer_.written({revision, std::move(before)}, /*touch=*/false);
    return revision;
  }

  absl::StatusOr<RecordPtr> Get(const Context& ctx, std::string_view key) override {
    return next_->Get(ctx, key);
  }
  absl::StatusOr<Page> Range(const Context& ctx, const RangeOptions& options) override {
    return next_->Range(ctx, options);
  }
  std::unique_ptr<StorageWatch> Watch(std::string prefix, Revision after,
                                      std::function<void()> wake) override {
    return next_->Watch(std::move(prefix), after, std::move(wake));
  }
  absl::StatusOr<Revision> CurrentRevision(const Context& ctx) override {
    return next_->CurrentRevision(ctx);
  }
  absl::Status Compact(const Context& ctx, Revision revision) override {
    return next_->Compact(ctx, revision);
  }
  absl::Status CheckHealth(const Context& ctx) override { return next_->CheckHealth(ctx); }
  absl::Status Checkpoint(const Context& ctx) override { return next_->Checkpoint(ctx); }
  bool IsExclusive() const override { return next_->IsExclusive(); }

 private:
  // Returns what the key holds.
  RecordPtr Prepare(const Context& ctx, std::string_view key) {
    RecordPtr current = next_->Get(ctx, key).value_or(nullptr);
    if (current == nullptr || current->expires || !observer_.outruns(key)) return current;
    RecordPtr touched =
        next_->Put(ctx, key, current->value, {.expected = current->modified}).value_or(nullptr);
    if (touched == nullptr) return current;
    observer_.written({touched->modified, current, touched}, /*touch=*/true);
    return touched;
  }

  const std::shared_ptr<Storage> next_;
  const StorageObserver observer_;
};

}  // namespace

std::shared_ptr<Storage> ObservedStorage(std::shared_ptr<Storage> storage,
                                         StorageObserver observer) {
  return std::make_shared<Observed>(std::move(storage), std::move(observer));
}

}  // namespace keelson::testing::simulation
