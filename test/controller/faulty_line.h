// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "keelson/base/status_macros.h"
#include "keelson/http/transport.h"

namespace keelson::test {

// A way to a server that a test can break.
class FaultyLine final : public http::Transport {
 public:
  static constexpr char kExpired[] =
      R"({"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Expired","code":410})";

  explicit FaultyLine(std::shared_ptr<http::Transport> server) : server_(std::move(server)) {}

  // Requests hang until Mend, and open watches break.
  void Cut() {
    const std::lock_guard lock(mutex_);
    cut_ = true;
    std::exchange(broken_, std::stop_source()).request_stop();
  }
  // Likewise, but requests fail at once.
  void Unplug() {
    const std::lock_guard lock(mutex_);
    unplugged_ = true;
    std::exchange(broken_, std::stop_source()).request_stop();
  }
  // With a server, that is the one at the other end from now on.
  void Mend(std::shared_ptr<http::Transport> server = nullptr) {
    const std::lock_guard lock(mutex_);
    if (server != nullptr) server_ = std::move(server);
    cut_ = unplugged_ = false;
    changed_.notify_all();
  }

  // Answers in the server's place the next request whose target has `part`. With no body, the
  // reply stays open and silent.
  void AnswerNext(std::string part, int status, std::optional<std::string> body) {
    const std::lock_guard lock(mutex_);
    script_.push_back({std::move(part), status, std::move(body)});
  }
  void ExpireNextWatch() {
    AnswerNext("watch=", 200, std::string(R"({"type":"ERROR","object":)") + kExpired + "}\n");
  }

  // Of the requests so far whose target has `part`.
  int Count(const std::string& part) {
    const std::lock_guard lock(mutex_);
    return CountLocked(part);
  }
  absl::Status AwaitCount(const Context& ctx, const std::string& part, int count) {
    std::unique_lock lock(mutex_);
    return ctx.Wait(lock, changed_, [&] { return CountLocked(part) >= count; });
  }

  absl::StatusOr<std::unique_ptr<http::Reply>> Send(const Context& ctx,
                                                    http::Request request) override {
    std::unique_lock lock(mutex_);
    KEELSON_RETURN_IF_ERROR(ctx.Wait(lock, changed_, [this] { return !cut_; }));
    targets_.push_back(request.target);
    changed_.notify_all();
    if (unplugged_) return absl::UnavailableError("the connection was refused");
    if (!script_.empty() && Has(request.target, script_.front().part)) {
      auto reply = std::make_unique<ScriptedReply>(std::move(script_.front()));
      script_.pop_front();
      return reply;
    }
    const std::shared_ptr<http::Transport> server = server_;
    const std::stop_token broken = broken_.get_token();
    lock.unlock();
    KEELSON_ASSIGN_OR_RETURN(auto reply, server->Send(ctx, std::move(request)));
    return std::make_unique<BreakableReply>(std::move(reply), broken);
  }

 private:
  struct Answer {
    std::string part;
    int status;
    std::optional<std::string> body;
  };

  class ScriptedReply final : public http::Reply {
   public:
    explicit ScriptedReply(Answer answer) : answer_(std::move(answer)) {}
    int status() const override { return answer_.status; }
    const http::Headers& headers() const override { return headers_; }
    absl::StatusOr<bool> Read(const Context& ctx, std::string& out) override {
      if (!answer_.body) return ctx.Sleep(absl::InfiniteDuration());
      if (answer_.body->empty()) return false;
      out += std::exchange(*answer_.body, "");
      return true;
    }

   private:
    Answer answer_;
    http::Headers headers_{{"Content-Type", "application/json"}};
  };

  class BreakableReply final : public http::Reply {
   public:
    BreakableReply(std::unique_ptr<http::Reply> reply, std::stop_token broken)
        : reply_(std::move(reply)), broken_(std::move(broken)) {}
    int status() const override { return reply_->status(); }
    const http::Headers& headers() const override { return reply_->headers(); }
    absl::StatusOr<bool> Read(const Context& ctx, std::string& out) override {
      absl::StatusOr<bool> more = reply_->Read(ctx.WithStop(broken_), out);
      if (broken_.stop_requested()) return absl::UnavailableError("the line was cut");
      return more;
    }

   private:
    std::unique_ptr<http::Reply> reply_;
    std::stop_token broken_;
  };

  static bool Has(const std::string& target, const std::string& part) {
    return target.find(part) != std::string::npos;
  }
  int CountLocked(const std::string& part) const {
    int count = 0;
    for (const std::string& target : targets_) count += Has(target, part) ? 1 : 0;
    return count;
  }

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::shared_ptr<http::Transport> server_;
  bool cut_ = false;
  bool unplugged_ = false;
  std::stop_source broken_;
  std::deque<Answer> script_;
  std::deque<std::string> targets_;
};

}  // namespace keelson::test
