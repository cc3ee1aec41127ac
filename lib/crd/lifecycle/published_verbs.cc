// SPDX-License-Identifier: Apache-2.0
#include "crd/lifecycle/published_verbs.h"

#include <utility>

namespace keelson::crd {
namespace {

// A failure to catch up is the controller's to report and to retry; the answer stands.
template <typename Answer>
Answer AfterCatchingUp(CrdPublisher& publisher, const Context& ctx, Answer answer) {
  publisher.CatchUp(ctx).IgnoreError();
  return answer;
}

class PublishedWatch final : public rest::Watch {
 public:
  PublishedWatch(std::shared_ptr<CrdPublisher> publisher, std::unique_ptr<rest::Watch> inner)
      : publisher_(std::move(publisher)), inner_(std::move(inner)) {}

  void Start(std::function<void()> wake) override { inner_->Start(std::move(wake)); }
  absl::StatusOr<Batch> Read(const Context& ctx, std::size_t limit) override {
    return AfterCatchingUp(*publisher_, ctx, inner_->Read(ctx, limit));
  }
  std::optional<rest::Event> Bookmark() override { return inner_->Bookmark(); }

 private:
  const std::shared_ptr<CrdPublisher> publisher_;
  const std::unique_ptr<rest::Watch> inner_;
};

class PublishedItem : public rest::Getter, public rest::Updater {
 public:
  PublishedItem(std::shared_ptr<CrdPublisher> publisher, std::shared_ptr<rest::Service> inner)
      : publisher_(std::move(publisher)), inner_(std::move(inner)) {}

  const Kind& kind() const override { return inner_->kind(); }

  absl::StatusOr<SharedObject> Get(const rest::Call& call,
                                   const rest::GetOptions& options) override {
    return AfterCatchingUp(*publisher_, call.ctx, Inner<rest::Getter>().Get(call, options));
  }
  absl::StatusOr<rest::UpdateResult> Update(const rest::Call& call, const rest::Mutation& mutate,
                                            const rest::UpdateOptions& options) override {
    return AfterCatchingUp(*publisher_, call.ctx,
                           Inner<rest::Updater>().Update(call, mutate, options));
  }

 protected:
  template <typename Verb>
  Verb& Inner() const {
    return dynamic_cast<Verb&>(*inner_);
  }

  const std::shared_ptr<CrdPublisher> publisher_;

 private:
  const std::shared_ptr<rest::Service> inner_;
};

class PublishedCollection final : public PublishedItem,
                                  public rest::Lister,
                                  public rest::Creator,
                                  public rest::Deleter,
                                  public rest::CollectionDeleter,
                                  public rest::Watcher {
 public:
  using PublishedItem::PublishedItem;

  absl::StatusOr<rest::ListResult> List(const rest::Call& call,
                                        const rest::ListOptions& options) override {
    return AfterCatchingUp(*publisher_, call.ctx, Inner<Store>().List(call, options));
  }
  absl::StatusOr<SharedObject> Create(const rest::Call& call, Object object,
                                      const rest::CreateOptions& options) override {
    return Inner<Store>().Create(call, std::move(object), options);
  }
  absl::StatusOr<rest::DeleteResult> Delete(const rest::Call& call,
                                            const rest::DeleteOptions& options) override {
    return AfterCatchingUp(*publisher_, call.ctx, Inner<Store>().Delete(call, options));
  }
  absl::StatusOr<rest::ListResult> DeleteCollection(const rest::Call& call,
                                                    const rest::ListOptions& which,
                                                    const rest::DeleteOptions& options) override {
    return AfterCatchingUp(*publisher_, call.ctx,
                           Inner<Store>().DeleteCollection(call, which, options));
  }
  absl::StatusOr<std::unique_ptr<rest::Watch>> OpenWatch(
      const rest::Call& call, const rest::WatchOptions& options) override {
    absl::StatusOr<std::unique_ptr<rest::Watch>> watch = Inner<Store>().OpenWatch(call, options);
    if (!watch.ok()) return watch;
    return std::make_unique<PublishedWatch>(publisher_, *std::move(watch));
  }
};

}  // namespace

void PublishBeforeAnswering(std::shared_ptr<CrdPublisher> publisher, rest::Route& route) {
  if (route.subresource.empty()) {
    route.service = std::make_shared<PublishedCollection>(std::move(publisher), route.service);
  } else {
    route.service = std::make_shared<PublishedItem>(std::move(publisher), route.service);
  }
}

}  // namespace keelson::crd
