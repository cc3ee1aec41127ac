// SPDX-License-Identifier: Apache-2.0
//
// HTTP's rules for what a message may hold, which every transport applies alike.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "keelson/http/message.h"

namespace keelson::http {

bool EqualsIgnoringCase(std::string_view a, std::string_view b);

// Whether `text` can be a method or a header's name.
bool IsToken(std::string_view text);

// Whether `c` may not appear in a header's value.
inline bool IsForbiddenInHeader(char c) {
  return (static_cast<unsigned char>(c) < ' ' && c != '\t') || c == '\x7f';
}

// Whether a header says where the body ends, which is for the transport alone to say.
bool IsFramingHeader(std::string_view name);

// Whether a response with this status can have a body.
inline bool StatusAllowsBody(int status) { return status >= 200 && status != 204 && status != 304; }

// Whether the request asks to go on in another protocol.
bool AsksToUpgrade(const Request& request);
// Whether the response agrees to that, with a Tunnel as its stream.
bool IsTunnel(const Response& response);

// InvalidArgument if the request cannot be put on the wire as it is.
absl::Status CheckRequest(const Request& request);

inline constexpr std::size_t kMaxHeaderCount = 2000;

// ResourceExhausted: a head has too many headers, or too many bytes.
absl::Status CheckHeadSize(std::size_t headers, std::size_t bytes, std::size_t max_bytes);

// Drops the headers whose names are not tokens, and blanks what is forbidden in the values.
void CleanHeaders(Headers& headers);

}  // namespace keelson::http
