// SPDX-License-Identifier: Apache-2.0
#include "keelson/http/url.h"

#include <algorithm>
#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "keelson/http/escape.h"

namespace keelson::http {

absl::StatusOr<Target> Target::Parse(std::string_view target) {
  if (!target.starts_with('/')) {
    return absl::InvalidArgumentError(Cat("the path ", Quote(target), " has no leading slash"));
  }
  const std::size_t mark = target.find('?');
  const std::string_view raw_path = target.substr(0, mark);
  Target result;
  if (!AppendUnescaped(result.path, raw_path)) {
    return absl::InvalidArgumentError(Cat("the path ", Quote(raw_path), " has a bad % escape"));
  }
  if (mark == std::string_view::npos) return result;
  for (const absl::string_view pair :
       absl::StrSplit(ToAbsl(target.substr(mark + 1)), '&', absl::SkipEmpty())) {
    const std::size_t equals = pair.find('=');
    auto& [name, value] = result.query.emplace_back();
    AppendUnescaped(name, ToStd(pair.substr(0, equals)), ' ');
    if (equals != absl::string_view::npos) {
      AppendUnescaped(value, ToStd(pair.substr(equals + 1)), ' ');
    }
  }
  return result;
}

const std::string* Target::Find(std::string_view name) const {
  for (const auto& [key, value] : query) {
    if (key == name) return &value;
  }
  return nullptr;
}

std::string Target::ToString() const {
  std::string out;
  AppendEscaped(out, path, "/:@$&+,;=");
  char separator = '?';
  for (const auto& [name, value] : query) {
    out += std::exchange(separator, '&');
    AppendEscaped(out, name);
    out += '=';
    AppendEscaped(out, value);
  }
  return out;
}

absl::StatusOr<HostPort> HostPort::Parse(std::string_view text) {
  const auto invalid = [text](std::string_view why) {
    return absl::InvalidArgumentError(Cat(Quote(text), " is not HOST:PORT: ", why));
  };
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || text.ends_with(']')) return invalid("it has no port");

  HostPort result;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data() + colon + 1, end, result.port);
  if (error != std::errc() || stop != end) return invalid("a port is a number up to 65535");

  std::string_view name = text.substr(0, colon);
  if (name.starts_with('[') && name.ends_with(']')) {
    name = name.substr(1, name.size() - 2);
  } else if (name.find(':') != std::string_view::npos) {
    return invalid("an IPv6 address needs brackets");
  }
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("-._:%").find(c) != std::string_view::npos;
  };
  if (!std::ranges::all_of(name, allowed)) return invalid("the host is no name or IP address");
  result.host = name;
  return result;
}

std::string HostPort::ToString() const {
  return host.find(':') == std::string::npos ? Cat(host, ":", port) : Cat("[", host, "]:", port);
}

}  // namespace keelson::http
