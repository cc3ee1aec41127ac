// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/http/url.h"

namespace keelson::http {

// The URL of a server or a proxy.
struct BaseUrl {
  bool tls = false;
  std::optional<std::string> user_info;  // USER:PASSWORD, decoded.
  std::string authority;                 // As written, for the Host header.
  HostPort address;
  std::string prefix;  // Still encoded, with no slash at its end.

  // `what` names the URL in errors, which never repeat it: it may hold a password.
  static absl::StatusOr<BaseUrl> Parse(std::string_view url, std::string_view what);
};

}  // namespace keelson::http
