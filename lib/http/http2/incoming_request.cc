// SPDX-License-Identifier: Apache-2.0
#include "http/http2/incoming_request.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "base/strings.h"
#include "keelson/http/syntax.h"

namespace keelson::http {

IncomingRequest::IncomingRequest(Service& service, std::size_t free_bytes)
    : limits_(service.limits()),
      arrival_{.request = {.target = ""},
               .charge =
                   std::make_unique<BufferCharge>(limits_, service.buffered_bytes(), free_bytes)} {}

void IncomingRequest::AddHeader(std::string_view name, std::string_view value) {
  if (refused() || has_head_) return;  // A trailer must not pass for a header.
  if (name == ":path" && value.size() > limits_.max_target_bytes) {
    return Refuse(LongTargetRefusal(limits_));
  }
  if (name == ":authority") name = "Host";
  if (!name.starts_with(':')) ++header_count_;
  head_bytes_ += name.size() + value.size() + 4;  // As HTTP/1 would spell it.
  if (auto fits = CheckHeadSize(header_count_, head_bytes_, limits_.max_header_bytes); !fits.ok()) {
    return Refuse(Refusal{431, std::string(fits.message())});
  }
  Request& request = arrival_.request;
  if (name == ":method") request.method = value;
  if (name == ":path") request.target = value;
  if (!name.starts_with(':') && (name != "Host" || !request.headers.Has("Host"))) {
    request.headers.Add(name, ToStd(absl::StripAsciiWhitespace(ToAbsl(value))));
  }
  Refuse(arrival_.charge->RaiseTo(head_bytes_));
}

bool IncomingRequest::EndHeaders() {
  if (std::exchange(has_head_, true)) return false;
  const Request& request = arrival_.request;
  if (request.target.empty()) Refuse(Refusal{400, "the request has no path"});
  if (std::uint64_t size = 0;
      absl::SimpleAtoi(ToAbsl(request.headers.Get("content-length")), &size)) {
    Refuse(CheckBodySize(limits_, size));
  }
  return !refused() && request.headers.HasToken("expect", "100-continue");
}

void IncomingRequest::AddData(std::string_view bytes) {
  if (refused()) return;
  std::string& body = arrival_.request.body;
  body += bytes;
  Refuse(CheckBodySize(limits_, body.size()));
  Refuse(arrival_.charge->RaiseTo(head_bytes_ + body.size()));
}

void IncomingRequest::Refuse(std::optional<Refusal> refusal) {
  if (!refused()) arrival_.refusal = std::move(refusal);
}

}  // namespace keelson::http
