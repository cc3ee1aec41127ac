// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "keelson/http/message.h"

namespace keelson::http {

struct MessageHead {
  std::string method;  // Of a request, as is the target.
  std::string target;
  int status = 0;  // Of a response.
  bool http_1_1 = true;
  Headers headers;

  // The rest is set once the head is complete.
  bool complete = false;
  bool keep_alive = false;
  std::optional<std::uint64_t> content_length;
};

// Parses one HTTP/1 message as it arrives. It keeps Beast, which is slow to compile, to one file.
class MessageParser {
 public:
  static std::unique_ptr<MessageParser> ForRequest(std::size_t max_head_bytes);
  // `bodiless` says that the request was one whose response has no body, whatever its head says.
  static std::unique_ptr<MessageParser> ForResponse(std::size_t max_head_bytes, bool bodiless);

  virtual ~MessageParser() = default;

  // Takes what it can from the front of `in`, up to the message's end, and appends to `body`.
  //
  // ResourceExhausted: the head is too long. InvalidArgument: the message is malformed.
  virtual absl::Status Parse(std::string& in, std::string& body) = 0;

  virtual MessageHead& head() = 0;
  virtual std::size_t head_bytes() const = 0;
  virtual bool done() const = 0;
  // Whether the body runs until the connection closes. The head must be complete.
  virtual bool ends_at_close() const = 0;
};

// Such as "Not Found".
std::string_view ReasonPhrase(int status);

}  // namespace keelson::http
