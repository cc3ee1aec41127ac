// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "http/messages/message_parser.h"
#include "http/server/request_limits.h"

namespace keelson::http {

// Gathers one HTTP/1 request as it arrives, within a listener's limits.
class RequestReader {
 public:
  // `buffered_bytes` is the total that all the listener's readers hold.
  RequestReader(const ListenerLimits& limits, std::atomic<std::size_t>& buffered_bytes);

  // Takes what belongs to the request from the front of `in`.
  std::optional<Refusal> Consume(std::string& in);

  bool done() const { return parser_->done(); }
  const MessageHead& head() const { return parser_->head(); }
  // True once, when the client is waiting for leave to send the body.
  bool TakeContinue();
  // Whatever has been read.
  Request TakeRequest();

 private:
  bool TargetTooLong(std::string_view unparsed, bool head_too_long) const;

  const ListenerLimits& limits_;
  BufferCharge charge_;
  std::unique_ptr<MessageParser> parser_;
  std::string body_;
  bool head_settled_ = false;
  bool expectation_seen_ = false;
};

}  // namespace keelson::http
