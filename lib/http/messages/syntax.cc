// SPDX-License-Identifier: Apache-2.0
#include "keelson/http/syntax.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/strings.h"
#include "keelson/http/tunnel.h"

namespace keelson::http {
namespace {

bool IsCleanField(const Headers::Field& field) {
  return IsToken(field.first) && std::ranges::none_of(field.second, IsForbiddenInHeader);
}

}  // namespace

bool EqualsIgnoringCase(std::string_view a, std::string_view b) {
  return a.size() == b.size() && absl::EqualsIgnoreCase(ToAbsl(a), ToAbsl(b));
}

bool IsToken(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return absl::ascii_isalnum(c) ||
           std::string_view("-!#$%&'*+.^_`|~").find(c) != std::string_view::npos;
  });
}

bool IsFramingHeader(std::string_view name) {
  return EqualsIgnoringCase(name, "Content-Length") ||
         EqualsIgnoringCase(name, "Transfer-Encoding");
}

bool AsksToUpgrade(const Request& request) {
  return request.headers.Has("Upgrade") && request.headers.HasToken("Connection", "upgrade") &&
         request.method != "HEAD";
}

bool IsTunnel(const Response& response) {
  return response.status == 101 && dynamic_cast<const Tunnel*>(response.stream.get()) != nullptr;
}

absl::Status CheckRequest(const Request& request) {
  if (!IsToken(request.method)) {
    return absl::InvalidArgumentError(Cat(Quote(request.method), " is not an HTTP method"));
  }
  const auto needs_escape = [](char c) { return c == ' ' || absl::ascii_iscntrl(c); };
  if (!request.target.starts_with('/') || std::ranges::any_of(request.target, needs_escape)) {
    return absl::InvalidArgumentError(
        Cat("the target ", Quote(request.target),
            " must start with a slash, and hold no space or control character"));
  }
  for (const Headers::Field& field : request.headers) {
    // The value may be a credential, so it stays out of the message.
    if (!IsCleanField(field)) {
      return absl::InvalidArgumentError(
          Cat("the header ", Quote(field.first), " holds a character that HTTP forbids"));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckHeadSize(std::size_t headers, std::size_t bytes, std::size_t max_bytes) {
  if (headers > kMaxHeaderCount) {
    return absl::ResourceExhaustedError(Cat("there are over ", kMaxHeaderCount, " headers"));
  }
  if (bytes > max_bytes) {
    return absl::ResourceExhaustedError(
        Cat("the headers are longer than the limit of ", max_bytes, " bytes"));
  }
  return absl::OkStatus();
}

void CleanHeaders(Headers& headers) {
  if (std::ranges::all_of(headers, IsCleanField)) return;
  Headers cleaned;
  for (auto [name, value] : headers) {
    std::ranges::replace_if(value, IsForbiddenInHeader, ' ');
    if (IsToken(name)) cleaned.Add(name, value);
  }
  headers = std::move(cleaned);
}

}  // namespace keelson::http
