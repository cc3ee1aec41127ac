// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <zlib.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/http/message.h"

namespace keelson::http::spdy {

// SPDY's numbers are 32 bits, the highest byte first. `bytes` has at least four.
void AppendWord(std::string& out, std::size_t word);
std::uint32_t WordAt(std::string_view bytes);

absl::Status MalformedError(std::string_view why);

// The blocks of headers in one direction of a connection, which are one zlib stream.
class HeaderCodec {
 public:
  enum class Use { kWrite, kRead };

  // Throws if there is no memory.
  explicit HeaderCodec(Use use);
  HeaderCodec(const HeaderCodec&) = delete;
  HeaderCodec& operator=(const HeaderCodec&) = delete;
  ~HeaderCodec();

  std::string Write(const Headers& headers);
  absl::StatusOr<Headers> Read(std::string_view block);

 private:
  void Aim(std::string_view in, std::string& out);

  const Use use_;
  z_stream stream_{};
};

}  // namespace keelson::http::spdy
