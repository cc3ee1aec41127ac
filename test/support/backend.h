// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "keelson/http/listener.h"
#include "support/check.h"

namespace keelson::test {

// An HTTP server on loopback that records what it is asked.
class Backend {
 public:
  using Function = std::function<http::Response(const http::Request&)>;

  // With no function, an answer's body is the request's target.
  explicit Backend(Function answer = nullptr, const http::ListenerOptions& options = {})
      : recorder_(std::make_shared<Recorder>(std::move(answer))),
        listener_(Ok(http::Listener::Create(recorder_, options))) {}

  std::uint16_t port() const { return listener_.address().port; }
  std::vector<http::Request> requests() const {
    const std::lock_guard lock(recorder_->mutex);
    return recorder_->seen;
  }

 private:
  struct Recorder final : http::Handler {
    explicit Recorder(Function function) : answer(std::move(function)) {}

    http::Response Handle(const Context& /*ctx*/, http::Request request) override {
      http::Response response = answer ? answer(request) : http::Response{.body = request.target};
      const std::lock_guard lock(mutex);
      seen.push_back(std::move(request));
      return response;
    }

    const Function answer;
    std::mutex mutex;
    std::vector<http::Request> seen;
  };

  std::shared_ptr<Recorder> recorder_;
  http::Listener listener_;
};

}  // namespace keelson::test
