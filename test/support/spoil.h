// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>
#include <utility>

#include "absl/strings/str_replace.h"
#include "keelson/controlplane/control_plane.h"

namespace keelson::test {

// An object that holds the quantity 123m cannot be decoded from this control plane's lists.
inline void SpoilLists(ControlPlaneOptions& plane) {
  struct Spoiler final : http::Handler {
    http::Response Handle(const Context& ctx, http::Request request) override {
      const bool lists = request.target.find("limit=") != std::string::npos;
      http::Response response = api->Handle(ctx, std::move(request));
      if (lists) absl::StrReplaceAll({{"123m", "bad!"}}, &response.body);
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
