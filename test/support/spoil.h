// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "absl/strings/str_replace.h"
#include "keelson/controlplane/control_plane.h"

namespace keelson::test {

// Spoils a streaming list, and not the changes that follow it.
class SpoiledStream final : public http::Stream {
 public:
  explicit SpoiledStream(std::unique_ptr<http::Stream> watch) : watch_(std::move(watch)) {}

  void Start(std::function<void()> wake) override { watch_->Start(std::move(wake)); }
  Next Read(const Context& ctx, std::string& out) override {
    std::string piece;
    const Next next = watch_->Read(ctx, piece);
    const std::size_t end = listing_ ? piece.find("k8s.io/initial-events-end") : 0;
    listing_ = end == std::string::npos;
    out += absl::StrReplaceAll(piece.substr(0, end), {{"123m", "bad!"}});
    out += piece.substr(std::min(end, piece.size()));
    return next;
  }

 private:
  const std::unique_ptr<http::Stream> watch_;
  bool listing_ = true;
};

// An object that holds the quantity 123m cannot be decoded from this control plane's lists.
inline void SpoilLists(ControlPlaneOptions& plane) {
  struct Spoiler final : http::Handler {
    http::Response Handle(const Context& ctx, http::Request request) override {
      const bool lists = request.target.find("limit=") != std::string::npos;
      const bool streams = request.target.find("sendInitialEvents=true") != std::string::npos;
      http::Response response = api->Handle(ctx, std::move(request));
      if (lists) absl::StrReplaceAll({{"123m", "bad!"}}, &response.body);
      if (streams && response.stream != nullptr) {
        response.stream = std::make_unique<SpoiledStream>(std::move(response.stream));
      }
      return response;
    }

    std::shared_ptr<http::Handler> api;
  };
  plane.server.middleware = [](std::shared_ptr<http::Handler> server) {
    auto spoiler = std::make_shared<Spoiler>();
    spoiler->api = std::move(server);
    return spoiler;
  };
}

}  // namespace keelson::test
