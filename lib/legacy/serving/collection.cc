// SPDX-License-Identifier: Apache-2.0
#include "legacy/serving/collection.h"

#include <utility>

#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/versioner.h"

namespace keelson::legacy {
namespace {

// v1 tells names that ran out from a name that is taken by asking for a retry.
absl::Status AsTryAgainLater(const absl::Status& error) {
  meta::v1::Status status = ToApiStatus(error);
  if (!IsAlreadyExists(error) || status.details().retry_after_seconds() == 0) return error;
  status.set_code(500);
  status.set_reason("TryAgainLater");
  status.mutable_details()->set_name("POST");
  status.mutable_details()->clear_retry_after_seconds();
  return FromApiStatus(status);
}

SharedObject DeletionDone(const Kind& kind, const std::string& name) {
  meta::v1::Status status;
  status.set_status("Success");
  status.mutable_details()->set_name(name);
  status.mutable_details()->set_kind(kind.plural);
  return SharedObject(Object(std::move(status)));
}

template <typename... Verbs>
class AllVerbs : public Verbs... {
 public:
  static bool AreServedBy(rest::Service& service) {
    return (... && (dynamic_cast<Verbs*>(&service) != nullptr));
  }
};

class HistoricalCollection final : public AllVerbs<rest::Getter, rest::Lister, rest::Creator,
                                                   rest::Updater, rest::Deleter, rest::Watcher> {
 public:
  explicit HistoricalCollection(std::shared_ptr<rest::Service> service)
      : service_(std::move(service)) {}

  const Kind& kind() const override { return service_->kind(); }

  absl::StatusOr<SharedObject> Get(const rest::Call& call,
                                   const rest::GetOptions& options) override {
    return Own<rest::Getter>().Get(call, options);
  }

  absl::StatusOr<rest::ListResult> List(const rest::Call& call,
                                        const rest::ListOptions& options) override {
    rest::ListOptions whole = options;
    whole.limit = 0;
    whole.continue_token.clear();
    return Own<rest::Lister>().List(call, whole);
  }

  absl::StatusOr<SharedObject> Create(const rest::Call& call, Object object,
                                      const rest::CreateOptions& options) override {
    auto created = Own<rest::Creator>().Create(call, std::move(object), options);
    if (!created.ok()) return AsTryAgainLater(created.status());
    return created;
  }

  absl::StatusOr<rest::UpdateResult> Update(const rest::Call& call, const rest::Mutation& mutate,
                                            const rest::UpdateOptions& options) override {
    return Own<rest::Updater>().Update(call, mutate, options);
  }

  absl::StatusOr<rest::DeleteResult> Delete(const rest::Call& call,
                                            const rest::DeleteOptions& options) override {
    KEELSON_ASSIGN_OR_RETURN(rest::DeleteResult result, Own<rest::Deleter>().Delete(call, options));
    // The one kind that v1 answers with, and that these versions did not.
    if (result.removed && kind().gvk.kind == "Service")
      result.reply = DeletionDone(kind(), call.name);
    return result;
  }

  absl::StatusOr<std::unique_ptr<rest::Watch>> OpenWatch(
      const rest::Call& call, const rest::WatchOptions& options) override {
    if (!Versioner::Parse(options.resource_version).ok()) {
      FieldErrors errors;
      errors.Invalid("resourceVersion", options.resource_version, "must be an unsigned number");
      return InvalidError(kind().gvk.group_kind(), "", errors);
    }
    rest::WatchOptions plain = options;
    plain.bookmarks = false;
    KEELSON_ASSIGN_OR_RETURN(auto watch, Own<rest::Watcher>().OpenWatch(call, plain));
    return std::make_unique<WatchWithoutBookmarks>(std::move(watch));
  }

 private:
  class WatchWithoutBookmarks final : public rest::Watch {
   public:
    explicit WatchWithoutBookmarks(std::unique_ptr<rest::Watch> watch) : watch_(std::move(watch)) {}

    void Start(std::function<void()> wake) override { watch_->Start(std::move(wake)); }
    absl::StatusOr<Batch> Read(const Context& ctx, std::size_t limit) override {
      return watch_->Read(ctx, limit);
    }

   private:
    const std::unique_ptr<rest::Watch> watch_;
  };

  template <typename Verb>
  Verb& Own() const {
    return dynamic_cast<Verb&>(*service_);
  }

  const std::shared_ptr<rest::Service> service_;
};

}  // namespace

std::shared_ptr<rest::Service> WithHistoricalVerbs(std::shared_ptr<rest::Service> service) {
  if (!HistoricalCollection::AreServedBy(*service)) return service;
  return std::make_shared<HistoricalCollection>(std::move(service));
}

}  // namespace keelson::legacy
