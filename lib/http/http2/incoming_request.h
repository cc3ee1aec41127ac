// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <string_view>

#include "http/http2/exchange.h"

namespace keelson::http {

// Gathers one HTTP/2 request as it arrives, within a listener's limits.
class IncomingRequest {
 public:
  // Up to `free_bytes` of it do not count against ListenerLimits::max_buffered_bytes.
  IncomingRequest(Service& service, std::size_t free_bytes);

  void AddHeader(std::string_view name, std::string_view value);
  // Returns whether the client is waiting for leave to send the body.
  bool EndHeaders();
  void AddData(std::string_view bytes);
  // The first refusal stands. What comes after it is dropped.
  void Refuse(std::optional<Refusal> refusal);

  bool has_head() const { return has_head_; }
  bool refused() const { return arrival_.refusal.has_value(); }
  Http2Exchange::Arrival Take() && { return std::move(arrival_); }

 private:
  const ListenerLimits& limits_;
  Http2Exchange::Arrival arrival_;
  std::size_t header_count_ = 0;
  std::size_t head_bytes_ = 0;
  bool has_head_ = false;
};

}  // namespace keelson::http
