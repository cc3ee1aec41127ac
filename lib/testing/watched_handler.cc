// SPDX-License-Identifier: Apache-2.0
#include "testing/watched_handler.h"

#include <utility>

#include "keelson/http/sized_stream.h"
#include "keelson/http/tunnel.h"

namespace keelson::testing {
namespace {

class ActiveStream final : public http::Stream {
 public:
  ActiveStream(std::unique_ptr<http::Stream> next, std::shared_ptr<Activity> activity)
      : next_(std::move(next)), activity_(std::move(activity)) {}

  void Start(std::function<void()> wake) override {
    const Activity::Scope scope(activity_);
    next_->Start(std::move(wake));
  }
  Next Read(const Context& ctx, std::string& out) override {
    const Activity::Scope scope(activity_);
    return next_->Read(ctx, out);
  }

 private:
  const std::unique_ptr<http::Stream> next_;
  const std::shared_ptr<Activity> activity_;
};

class ActiveHandler final : public http::Handler {
 public:
  ActiveHandler(std::shared_ptr<http::Handler> next, std::shared_ptr<Activity> activity)
      : next_(std::move(next)), activity_(std::move(activity)) {}

  http::Response Handle(const Context& ctx, http::Request request) override {
    const Activity::Scope scope(activity_);
    http::Response response = next_->Handle(ctx, std::move(request));
    // A relayed stream is known by its type, and starts no thread. A worker's minds the Activity
    // itself.
    const http::Stream* stream = response.stream.get();
    if (stream != nullptr && dynamic_cast<const http::SizedStream*>(stream) == nullptr &&
        dynamic_cast<const http::Tunnel*>(stream) == nullptr) {
      response.stream = std::make_unique<ActiveStream>(std::move(response.stream), activity_);
    }
    return response;
  }
  http::Response Refuse(const http::Request& request, int status, std::string_view why) override {
    return next_->Refuse(request, status, why);
  }

 private:
  const std::shared_ptr<http::Handler> next_;
  const std::shared_ptr<Activity> activity_;
};

}  // namespace

std::shared_ptr<http::Handler> WatchedHandler(std::shared_ptr<http::Handler> next,
                                              std::shared_ptr<Activity> activity) {
  return std::make_shared<ActiveHandler>(std::move(next), std::move(activity));
}

}  // namespace keelson::testing
