// SPDX-License-Identifier: Apache-2.0
#include "registry/metered_storage.h"

#include <chrono>
#include <mutex>
#include <utility>

#include "base/own_metrics.h"
#include "keelson/meta/errors.h"

namespace keelson::registry {
namespace {

class MeteredStorage final : public Storage {
 public:
  MeteredStorage(std::shared_ptr<Storage> storage, std::shared_ptr<MetricRegistry> metrics,
                 GroupResource resource)
      : storage_(std::move(storage)),
        metrics_(std::move(metrics)),
        resource_(std::move(resource)) {}

  absl::StatusOr<RecordPtr> Get(const Context& ctx, std::string_view key) override {
    return Timed(get_, [&] { return storage_->Get(ctx, key); });
  }
  absl::StatusOr<Page> Range(const Context& ctx, const RangeOptions& options) override {
    return Timed(list_, [&] { return storage_->Range(ctx, options); });
  }
  absl::StatusOr<RecordPtr> Put(const Context& ctx, std::string_view key, std::string value,
                                const PutOptions& options) override {
    return Timed(options.expected == 0 ? create_ : update_,
                 [&] { return storage_->Put(ctx, key, std::move(value), options); });
  }
  absl::StatusOr<Revision> Delete(const Context& ctx, std::string_view key,
                                  Revision expected) override {
    return Timed(delete_, [&] { return storage_->Delete(ctx, key, expected); });
  }

  std::unique_ptr<StorageWatch> Watch(std::string prefix, Revision after,
                                      std::function<void()> wake) override {
    return storage_->Watch(std::move(prefix), after, std::move(wake));
  }
  absl::StatusOr<Revision> CurrentRevision(const Context& ctx) override {
    return storage_->CurrentRevision(ctx);
  }
  absl::Status Compact(const Context& ctx, Revision revision) override {
    return storage_->Compact(ctx, revision);
  }

 private:
  struct Operation {
    const char* name;
    std::once_flag used;
    std::shared_ptr<Histogram> duration;
    std::shared_ptr<Counter> errors;
  };

  template <typename Call>
  auto Timed(Operation& operation, const Call& call) -> decltype(call()) {
    const auto start = std::chrono::steady_clock::now();
    auto result = call();
    Note(operation, std::chrono::steady_clock::now() - start, result.status());
    return result;
  }

  void Note(Operation& operation, std::chrono::duration<double> duration,
            const absl::Status& result) {
    std::call_once(operation.used, [&] {
      const MetricLabels labels = {{"group", resource_.group},
                                   {"operation", operation.name},
                                   {"resource", resource_.resource}};
      operation.duration =
          OwnHistogram(*metrics_, "etcd_request_duration_seconds",
                       "How long storage operations took.", RequestLatencyBounds(), labels);
      operation.errors = OwnCounter(*metrics_, "etcd_request_errors_total",
                                    "Storage operations that failed.", labels);
    });
    operation.duration->Observe(duration.count());
    // A comparison that does not hold is an answer.
    if (!result.ok() && !IsNotFound(result) && !IsAlreadyExists(result) && !IsConflict(result)) {
      operation.errors->Add();
    }
  }

  const std::shared_ptr<Storage> storage_;
  const std::shared_ptr<MetricRegistry> metrics_;
  const GroupResource resource_;
  Operation get_{"get"};
  Operation list_{"list"};
  Operation create_{"create"};
  Operation update_{"update"};
  Operation delete_{"delete"};
};

}  // namespace

std::shared_ptr<Storage> MakeMeteredStorage(std::shared_ptr<Storage> storage,
                                            std::shared_ptr<MetricRegistry> metrics,
                                            GroupResource resource) {
  return std::make_shared<MeteredStorage>(std::move(storage), std::move(metrics),
                                          std::move(resource));
}

}  // namespace keelson::registry
