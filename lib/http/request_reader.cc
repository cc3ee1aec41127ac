// SPDX-License-Identifier: Apache-2.0
#include "http/request_reader.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"

namespace keelson::http {
namespace {

// Requests up to this size are served however much the large ones hold.
constexpr std::size_t kUnchargedBytes = 64 << 10;

}  // namespace

RequestReader::RequestReader(const ListenerLimits& limits, std::atomic<std::size_t>& buffered_bytes)
    : limits_(limits),
      buffered_bytes_(buffered_bytes),
      parser_(MessageParser::ForRequest(limits.max_header_bytes)) {}

std::optional<Refusal> RequestReader::Consume(std::string& in) {
  const absl::Status parsed = parser_->Parse(in, body_);
  const bool head_too_long = absl::IsResourceExhausted(parsed);
  if (TargetTooLong(in, head_too_long)) {
    return Refusal{414,
                   Cat("the URL is longer than the limit of ", limits_.max_target_bytes, " bytes")};
  }
  if (!parsed.ok()) return Refusal{head_too_long ? 431 : 400, std::string(parsed.message())};
  if (head().content_length.value_or(body_.size()) > limits_.max_body_bytes) {
    return Refusal{413, Cat("the request's body is longer than the limit of ",
                            limits_.max_body_bytes, " bytes")};
  }
  if (!done() && !Charge(parser_->head_bytes() + body_.size() + in.size())) {
    return Refusal{429, "too many large requests are being received; try again later"};
  }
  return std::nullopt;
}

bool RequestReader::TargetTooLong(std::string_view unparsed, bool head_too_long) const {
  if (!head().method.empty()) return head().target.size() > limits_.max_target_bytes;
  // The parser leaves a long first line alone until it has the whole head.
  return head_too_long && std::min(unparsed.find('\n'), unparsed.size()) > limits_.max_target_bytes;
}

bool RequestReader::Charge(std::size_t size) {
  if (size <= std::max(charged_, kUnchargedBytes)) return true;
  const std::size_t more = size - std::exchange(charged_, size);
  return (buffered_bytes_ += more) <= limits_.max_buffered_bytes;
}

bool RequestReader::TakeContinue() {
  if (!head().complete || std::exchange(expectation_seen_, true)) return false;
  return head().http_1_1 && head().headers.HasToken("Expect", "100-continue");
}

Request RequestReader::TakeRequest() {
  MessageHead& read = parser_->head();
  return {.method = std::move(read.method),
          .target = std::move(read.target),
          .headers = std::move(read.headers),
          .body = std::move(body_)};
}

}  // namespace keelson::http
