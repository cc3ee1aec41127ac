// SPDX-License-Identifier: Apache-2.0
//
// Kubernetes' streams over a WebSocket: the first byte of each message names its channel.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "keelson/client/request.h"
#include "keelson/http/websocket_client.h"

namespace keelson::client_internal {

inline constexpr std::string_view kChannelsV4 = "v4.channel.k8s.io";
// Adds a way to close one channel.
inline constexpr std::string_view kChannelsV5 = "v5.channel.k8s.io";

// A GET of one of a pod's subresources.
RequestBuilder PodRequest(const Client& client, const ObjectKey& pod, std::string_view subresource);

// Threads and errors are as for http::WebSocketClient.
class Channels {
 public:
  struct Message {
    int channel;
    std::string bytes;
  };

  static absl::StatusOr<Channels> Open(const Context& ctx, const Client& client,
                                       RequestBuilder request, std::string_view protocols);

  const std::string& protocol() const { return socket_->protocol(); }
  absl::StatusOr<std::optional<Message>> Receive(const Context& ctx);
  // In as many messages as it takes.
  absl::Status Send(const Context& ctx, int channel, std::string_view bytes);

 private:
  explicit Channels(std::unique_ptr<http::WebSocketClient> socket) : socket_(std::move(socket)) {}

  std::unique_ptr<http::WebSocketClient> socket_;
};

// Whether `error` only says that a Context has ended, which leaves a stream usable.
inline bool IsInterruption(const absl::Status& error) {
  return absl::IsCancelled(error) || absl::IsDeadlineExceeded(error);
}

// Adds to what a server has said on a channel for errors, which it may cut into several messages.
absl::Status AppendReport(std::string& report, std::string_view bytes);

absl::Status UnknownChannelError(int channel);

}  // namespace keelson::client_internal
