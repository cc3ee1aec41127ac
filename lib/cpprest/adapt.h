// SPDX-License-Identifier: Apache-2.0
//
// What both directions need of cpprestsdk's messages.
#pragma once

#include <cpprest/http_msg.h>
#include <cpprest/producerconsumerstream.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/strings.h"
#include "keelson/http/message.h"
#include "keelson/http/syntax.h"

namespace keelson::cpprest {

// For a body. Given a string, cpprestsdk would cast its buffer to an unrelated class.
inline std::vector<std::uint8_t> ToOctets(std::string_view text) {
  return {text.begin(), text.end()};
}

// The base of a body that is made or taken as it flows. cpprestsdk moves a body with getn and
// putn_nocopy alone, so overriding one of them is enough; this supplies the other virtual
// functions.
class BodyBuffer : public concurrency::streams::details::basic_producer_consumer_buffer<uint8_t> {
 protected:
  BodyBuffer() : basic_producer_consumer_buffer(1) {}
};

inline http::Headers FromCpprest(const web::http::http_headers& from) {
  http::Headers headers;
  for (const auto& [name, value] : from) headers.Add(name, value);
  return headers;
}

// `from` must have been checked or cleaned. cpprestsdk would join the values of a repeated header
// with commas, which makes one group of two Impersonate-Groups, so each is given its own line.
inline void AddToCpprest(const http::Headers& from, web::http::http_headers& to) {
  for (const auto& [name, value] : from) {
    if (http::IsFramingHeader(name)) continue;
    const bool repeated = to.has(name);
    to[name] += repeated ? Cat("\r\n", name, ": ", value) : value;
  }
}

}  // namespace keelson::cpprest
