// SPDX-License-Identifier: Apache-2.0
//
// A Status without its message, as the text that an error carries. Abseil prints every payload,
// with escapes for quotes and for what is not printable ASCII, so this text has none of those:
//
//   404 NotFound; name=web; group=apps; kind=deployments
#pragma once

#include <string>
#include <string_view>

#include "keelson/meta/v1/types.pb.h"

namespace keelson::status_text {

std::string Write(const meta::v1::Status& status);

// What Write was given, but for its message and for strings that were set to empty.
meta::v1::Status Read(std::string_view text);

struct Head {
  int code = 0;
  std::string_view reason;  // Still escaped, which changes no reason that has a meaning.
};
Head ReadHead(std::string_view text);

}  // namespace keelson::status_text
