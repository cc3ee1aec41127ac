// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "http/messages/message_parser.h"
#include "keelson/http/listener.h"

namespace keelson::http {

// Why a request is turned away.
struct Refusal {
  int status;
  std::string why;
};

// Gathers one request as it arrives, within a listener's limits.
class RequestReader {
 public:
  // `buffered_bytes` is the total that all the listener's readers hold.
  RequestReader(const ListenerLimits& limits, std::atomic<std::size_t>& buffered_bytes);
  RequestReader(const RequestReader&) = delete;
  RequestReader& operator=(const RequestReader&) = delete;
  ~RequestReader() { buffered_bytes_ -= charged_; }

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
  bool Charge(std::size_t size);

  const ListenerLimits& limits_;
  std::atomic<std::size_t>& buffered_bytes_;
  std::size_t charged_ = 0;
  std::unique_ptr<MessageParser> parser_;
  std::string body_;
  bool head_settled_ = false;
  bool expectation_seen_ = false;
};

}  // namespace keelson::http
