// SPDX-License-Identifier: Apache-2.0
#include "keelson/http/base_url.h"

#include <utility>

#include "base/strings.h"
#include "keelson/http/escape.h"
#include "keelson/http/syntax.h"

namespace keelson::http {

absl::StatusOr<BaseUrl> BaseUrl::Parse(std::string_view url, std::string_view what) {
  const auto invalid = [what](std::string_view why) {
    return absl::InvalidArgumentError(Cat(what, " ", why));
  };
  constexpr std::size_t kNone = std::string_view::npos;
  BaseUrl result;
  const std::size_t scheme_end = url.find("://");
  result.tls = EqualsIgnoringCase(url.substr(0, scheme_end), "https");
  if (scheme_end == kNone ||
      !(result.tls || EqualsIgnoringCase(url.substr(0, scheme_end), "http"))) {
    return invalid("must start with http:// or https://");
  }
  url.remove_prefix(scheme_end + 3);
  if (url.find_first_of("?#") != kNone) return invalid("cannot have a query or a fragment");

  std::string_view host = url.substr(0, url.find('/'));
  std::string_view path = url.substr(host.size());
  while (path.ends_with('/')) path.remove_suffix(1);
  AppendEscaped(result.prefix, path, "/%:@!$&'()*+,;=");

  if (const std::size_t at = host.rfind('@'); at != kNone) {
    if (!AppendUnescaped(result.user_info.emplace(), host.substr(0, at))) {
      return invalid("has a bad % escape in its user name or password");
    }
    host.remove_prefix(at + 1);
  }
  result.authority = host;

  std::string decoded;  // An IPv6 zone is written after "%25".
  AppendUnescaped(decoded, host);
  if (host.ends_with(']') || host.find(':') == kNone) decoded += result.tls ? ":443" : ":80";
  absl::StatusOr<HostPort> parsed = HostPort::Parse(decoded);
  if (!parsed.ok() || parsed->host.empty() || parsed->port == 0) {
    return invalid("needs a HOST or HOST:PORT, with an IPv6 address in brackets");
  }
  result.address = *std::move(parsed);
  return result;
}

}  // namespace keelson::http
