// SPDX-License-Identifier: Apache-2.0
//
// Bodies in the versions that have a rest::Dialect. Their URLs are read in request_info.cc.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "apiserver/exchange.h"
#include "keelson/rest/dialect.h"

namespace keelson::apiserver {

// A request's body, ready for the decoder. It may point into the request.
class SpelledBody {
 public:
  // `dialect` may be null. A body that does not parse stays as it is, for the decoder to refuse.
  SpelledBody(const rest::Dialect* dialect, const Kind& kind, std::string_view bytes,
              Format format);

  std::string_view bytes() const { return respelled_ ? *respelled_ : sent_; }
  Format format() const { return respelled_ ? Format::kJson : format_; }

 private:
  std::string_view sent_;
  Format format_;
  std::optional<std::string> respelled_;
};

// Edits `body` as `dialect` says, if there is one.
void Respell(const rest::Dialect* dialect, const Kind& kind, Value& body);

// The endpoint whose version the request's body is in. That is the request's own unless one of the
// two has a dialect. Valid as long as `exchange` is.
const Endpoint& BodyEndpoint(const Exchange& exchange, Format format);

// `status` as `dialect` has it, if there is one.
Object SpelledStatus(const rest::Dialect* dialect, meta::v1::Status status);

// A list's JSON up to its `items` key. Empty where a list starts as usual.
std::string ListHead(const Exchange& exchange, const meta::v1::ListMeta& metadata);

}  // namespace keelson::apiserver
