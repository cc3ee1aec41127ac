// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "http/messages/message_parser.h"
#include "http/streams/channel.h"

namespace keelson::http {

// A client's connection, which carries one request at a time. Its calls block until their context
// ends. Errors are as Transport and Reply describe them.
class ClientConnection {
 public:
  ClientConnection(Descriptor socket, std::size_t max_head_bytes)
      : channel_(std::move(socket)), max_head_bytes_(max_head_bytes) {}

  absl::Status StartTls(const Context& ctx, const TlsContext& tls, Protocols protocols);

  // Sends a request and reads the response's head. What came of the body with it goes to `start`.
  // `bodiless` says that the response has no body, whatever its head says.
  absl::StatusOr<MessageHead> Exchange(const Context& ctx, std::string_view head,
                                       std::string_view body, bool bodiless, std::string& start);
  // Returns once it has appended something to `out`, or the response is done.
  absl::Status ReadBody(const Context& ctx, std::string& out);
  // Appends what has come of the body, without blocking. False if the socket had nothing.
  absl::StatusOr<bool> PollBody(std::string& out);
  bool response_done() const { return parser_->done() || ended_at_close_; }

  // Once the response is done: whether another request may follow.
  bool reusable() const;
  // Whether the server has closed this idle connection, or sent something unasked.
  bool IsStale();
  void Shrink();

  // For going on in another protocol: what came after the response, and the way to the rest.
  std::string TakeUnparsed() { return std::exchange(in_, {}); }
  Channel& channel() { return channel_; }

 private:
  absl::Status SendAndReadHead(const Context& ctx, bool bodiless, std::string& start);
  absl::Status ParseHead(bool bodiless, std::string& start);

  Channel channel_;
  const std::size_t max_head_bytes_;
  std::string in_;
  std::unique_ptr<MessageParser> parser_;
  int interim_responses_ = 0;
  bool ever_answered_ = false;
  bool ended_at_close_ = false;
};

// The request's line and headers. `prefix` goes before the target, and `host` is for a request
// that has no Host.
std::string RequestHead(const Request& request, std::string_view prefix, std::string_view host);

}  // namespace keelson::http
