// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "keelson/client/client.h"

namespace keelson::test {

// What becomes of one request.
struct Turn {
  enum Ending { kEnds, kBreaks, kGoesSilent };

  int code = 200;
  std::vector<std::string> pieces;  // One for each read of the body.
  http::Headers headers;
  Ending ending = kEnds;
  absl::Status send_error;
};

// Answers from a script, whose last turn repeats. For one thread.
class ScriptedServer {
 public:
  explicit ScriptedServer(std::vector<Turn> turns, ClientOptions options = {})
      : script_(std::make_shared<Script>(std::move(turns))), client_(script_, std::move(options)) {}
  ScriptedServer(std::initializer_list<Turn> turns, ClientOptions options = {})
      : ScriptedServer(std::vector<Turn>(turns), std::move(options)) {}

  const Client& client() const { return client_; }
  const std::vector<http::Request>& requests() const { return script_->requests; }

 private:
  class Playback final : public http::Reply {
   public:
    explicit Playback(Turn turn) : turn_(std::move(turn)) {}

    int status() const override { return turn_.code; }
    const http::Headers& headers() const override { return turn_.headers; }
    absl::StatusOr<bool> Read(const Context& ctx, std::string& out) override {
      if (next_ < turn_.pieces.size()) {
        out += turn_.pieces[next_++];
        return true;
      }
      if (turn_.ending == Turn::kEnds) return false;
      if (turn_.ending == Turn::kBreaks) return absl::UnavailableError("the connection broke");
      return ctx.Sleep(absl::InfiniteDuration());
    }

   private:
    Turn turn_;
    std::size_t next_ = 0;
  };

  struct Script final : http::Transport {
    explicit Script(std::vector<Turn> all) : turns(std::move(all)) {}

    absl::StatusOr<std::unique_ptr<http::Reply>> Send(const Context& /*ctx*/,
                                                      http::Request request) override {
      const Turn& turn = turns[std::min(requests.size(), turns.size() - 1)];
      requests.push_back(std::move(request));
      if (!turn.send_error.ok()) return turn.send_error;
      return std::make_unique<Playback>(turn);
    }

    std::vector<Turn> turns;
    std::vector<http::Request> requests;
  };

  std::shared_ptr<Script> script_;
  Client client_;
};

inline Turn FailureTurn(int code, const std::string& reason, http::Headers headers = {}) {
  return {code,
          {R"({"kind":"Status","apiVersion":"v1","status":"Failure","message":"no","reason":")" +
           reason + R"(","code":)" + std::to_string(code) + "}"},
          std::move(headers)};
}

}  // namespace keelson::test
