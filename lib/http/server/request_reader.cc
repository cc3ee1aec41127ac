// SPDX-License-Identifier: Apache-2.0
#include "http/server/request_reader.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/strings.h"

namespace keelson::http {
namespace {

bool IsHostText(std::string_view host) {
  return std::ranges::all_of(host, [](unsigned char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("-._~!$&'()*+,;=:[]%", static_cast<char>(c));
  });
}

// Gives a request whose target is a whole URL the path and the Host that it stands for. Returns
// what is wrong with its Host, or null.
const char* SettleHost(MessageHead& head) {
  const std::vector<std::string_view> hosts = head.headers.GetAll("Host");
  if (hosts.size() > 1) return "the request has more than one Host header";
  if (hosts.empty() && head.http_1_1) return "the request has no Host header";
  if (!hosts.empty() && !IsHostText(hosts[0])) return "the request's Host header is malformed";
  for (const absl::string_view scheme : {"http://", "https://"}) {
    if (!absl::StartsWithIgnoreCase(head.target, scheme)) continue;
    const std::size_t path =
        std::min(head.target.find_first_of("/?", scheme.size()), head.target.size());
    const std::string host = head.target.substr(scheme.size(), path - scheme.size());
    if (host.empty() || !IsHostText(host)) return "the host in the request's URL is malformed";
    head.headers.Set("Host", host);
    head.target.erase(0, path);
    if (!head.target.starts_with('/')) head.target.insert(0, 1, '/');
  }
  return nullptr;
}

}  // namespace

RequestReader::RequestReader(const ListenerLimits& limits, std::atomic<std::size_t>& buffered_bytes)
    : limits_(limits),
      charge_(limits, buffered_bytes),
      parser_(MessageParser::ForRequest(limits.max_header_bytes)) {}

std::optional<Refusal> RequestReader::Consume(std::string& in) {
  const absl::Status parsed = parser_->Parse(in, body_);
  const bool head_too_long = absl::IsResourceExhausted(parsed);
  if (TargetTooLong(in, head_too_long)) return LongTargetRefusal(limits_);
  if (!parsed.ok()) return Refusal{head_too_long ? 431 : 400, std::string(parsed.message())};
  if (head().complete && !std::exchange(head_settled_, true)) {
    if (const char* fault = SettleHost(parser_->head())) return Refusal{400, fault};
  }
  if (auto refusal = CheckBodySize(limits_, head().content_length.value_or(body_.size()))) {
    return refusal;
  }
  return done() ? std::nullopt : charge_.RaiseTo(parser_->head_bytes() + body_.size() + in.size());
}

bool RequestReader::TargetTooLong(std::string_view unparsed, bool head_too_long) const {
  if (!head().method.empty()) return head().target.size() > limits_.max_target_bytes;
  // The parser leaves a long first line alone until it has the whole head.
  return head_too_long && std::min(unparsed.find('\n'), unparsed.size()) > limits_.max_target_bytes;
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
