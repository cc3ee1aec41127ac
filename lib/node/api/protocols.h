// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "keelson/http/message.h"
#include "keelson/http/multiplexer.h"
#include "keelson/http/tunnel.h"

namespace keelson::node {

// How the streams of one request travel.
struct StreamProtocol {
  enum class Use { kProcess, kPorts };

  // The best of those that the request offers.
  //
  // BadRequest: it is no upgrade to SPDY or WebSocket. Forbidden: it offers none that is known.
  static absl::StatusOr<StreamProtocol> Choose(const http::Request& request, Use use);

  // The 101.
  http::Response Agree(const http::Request& request, std::unique_ptr<http::Tunnel> tunnel) const;

  bool has_channels() const {
    return framing == http::Framing::kChannels || framing == http::Framing::kBase64Channels;
  }

  std::string name;
  http::Framing framing = http::Framing::kSpdyServer;
  // Of a process's streams. From 3 on SPDY has one for a terminal's size, and from 4 on the outcome
  // is a Status.
  int version = 0;
};

// Calls `work` with the caller's lanes. Its context ends `linger` after the caller has hung up.
absl::Status RunWithLanes(
    const Context& ctx, http::Duplex& caller, http::Framing framing, std::size_t channels,
    absl::Duration linger,
    const std::function<absl::Status(const Context&, http::Multiplexer&)>& work);

}  // namespace keelson::node
