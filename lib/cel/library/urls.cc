// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <charconv>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "cel/library/library.h"
#include "keelson/meta/ip.h"

namespace keelson::cel {
namespace {

struct Url {
  static constexpr std::string_view kTypeName = "kubernetes.URL";

  std::string scheme;
  std::string user;
  std::string host;  // With its port.
  std::string opaque;
  std::string escaped_path;
  std::string query;
  std::string fragment;

  bool operator==(const Url&) const = default;
};

bool IsAlnumOr(char c, std::string_view marks) {
  return absl::ascii_isalnum(c) || marks.find(c) != std::string_view::npos;
}

bool ConsistsOf(std::string_view text, std::string_view marks) {
  return std::ranges::all_of(text, [&](char c) { return IsAlnumOr(c, marks); });
}

// Removes the first `mark` and all after it from `text`, and returns what came after it.
std::string_view CutAt(std::string_view& text, std::size_t mark) {
  if (mark == std::string_view::npos) return {};
  const std::string_view after = text.substr(mark + 1);
  text = text.substr(0, mark);
  return after;
}

std::optional<std::string> PercentDecoded(std::string_view text, bool plus_is_space = false) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      out += plus_is_space && text[i] == '+' ? ' ' : text[i];
      continue;
    }
    const std::string_view digits = text.substr(i + 1, 2);
    unsigned char byte = 0;
    const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16).ptr;
    if (end - digits.data() != 2) return std::nullopt;
    out += static_cast<char>(byte);
    i += 2;
  }
  return out;
}

// A path keeps its own escapes if it needs no more.
std::optional<std::string> EscapedPath(std::string_view path) {
  const std::optional<std::string> decoded = PercentDecoded(path);
  if (!decoded) return std::nullopt;
  if (ConsistsOf(path, "-_.~$&+,/:;=@!'()*[]%")) return std::string(path);
  std::string out;
  for (const char c : *decoded) {
    out += IsAlnumOr(c, "-_.~$&+,/:;=@") ? std::string(1, c)
                                         : absl::StrFormat("%%%02X", static_cast<unsigned char>(c));
  }
  return out;
}

// Where the port's colon is, or npos.
std::size_t FindPortMark(std::string_view host) {
  const std::size_t colon = host.rfind(':');
  const bool found = colon != std::string_view::npos &&
                     std::ranges::all_of(host.substr(colon + 1), absl::ascii_isdigit);
  return found ? colon : std::string_view::npos;
}

// "[fe80::1%25en0]".
bool IsBracketedAddress(std::string_view name) {
  if (!name.starts_with('[') || !name.ends_with(']')) return false;
  const std::string_view address = name.substr(1, std::min(name.find('%'), name.size() - 1) - 1);
  return address.find(':') != address.npos && IpAddress::Parse(address);
}

std::optional<std::string> ReadHost(std::string_view host) {
  std::string_view name = host.substr(0, FindPortMark(host));
  const bool has_stray_colon = name.size() == host.size() && name.find(':') != name.npos;
  if (name.find('[') != name.npos ? !IsBracketedAddress(name) : has_stray_colon)
    return std::nullopt;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool beyond_ascii = (name[i] & 0x80) != 0;
    // An escape may stand only for a percent sign, or for a byte beyond ASCII.
    const bool escapes_ascii =
        name[i] == '%' && name.substr(i, 3) != "%25" && name.substr(i + 1, 1) < "8";
    if (escapes_ascii || !(beyond_ascii || IsAlnumOr(name[i], "-_.~!$&'()*+,;=:[]<>\"%"))) {
      return std::nullopt;
    }
  }
  return PercentDecoded(host);
}

bool ReadAuthority(std::string_view authority, Url& url) {
  if (const std::size_t at = authority.rfind('@'); at != std::string_view::npos) {
    url.user = authority.substr(0, at + 1);
    authority.remove_prefix(at + 1);
  }
  const std::optional<std::string> host = ReadHost(authority);
  url.host = host.value_or("");
  return host && ConsistsOf(url.user, "-._:~!$&'()*+,;=%@") && PercentDecoded(url.user);
}

// In a request's target, "#" is a character like any other, and "//a" is a path.
std::optional<Url> ParseUrl(std::string_view text, bool as_request) {
  if (text.empty() || std::ranges::any_of(text, absl::ascii_iscntrl)) return std::nullopt;
  Url url;
  if (!as_request) url.fragment = CutAt(text, text.find('#'));
  const std::size_t colon = text.find(':');
  if (colon != text.npos && absl::ascii_isalpha(text[0]) &&
      ConsistsOf(text.substr(0, colon), "+-.")) {
    url.scheme = absl::AsciiStrToLower(ToAbsl(text.substr(0, colon)));
    text.remove_prefix(colon + 1);
  } else if (text != "*" && !text.starts_with('/')) {
    return std::nullopt;
  }
  url.query = CutAt(text, text.find('?'));
  if (!url.scheme.empty() && !text.starts_with('/')) url.opaque = std::exchange(text, "");
  if (text.starts_with("//") &&
      (!url.scheme.empty() || (!as_request && !text.starts_with("///")))) {
    const std::size_t end = std::min(text.find('/', 2), text.size());
    if (!ReadAuthority(text.substr(2, end - 2), url)) return std::nullopt;
    text.remove_prefix(end);
  }
  const std::optional<std::string> path = EscapedPath(text);
  if (!path || !PercentDecoded(url.fragment)) return std::nullopt;
  url.escaped_path = *path;
  return url;
}

Datum MakeUrl(const Invocation& in) {
  if (!in.meter.Allocate(3 * in.text(0).size())) return Stopped();
  std::optional<Url> url = IsRequestUri(in.text(0)) ? ParseUrl(in.text(0), false) : std::nullopt;
  if (url) return Box(*std::move(url));
  return Datum::Error(Cat("URL parse error during conversion from string: ",
                          Quote(Abbreviate(in.text(0))), " is no absolute URL or path"));
}

std::string_view HostName(const Url& url) {
  const std::string_view name = std::string_view(url.host).substr(0, FindPortMark(url.host));
  return name.starts_with('[') && name.ends_with(']') ? name.substr(1, name.size() - 2) : name;
}

std::string_view Port(const Url& url) {
  std::string_view host = url.host;
  return CutAt(host, FindPortMark(host));
}

template <auto kPart>
Datum UrlPart(const Invocation& in) {
  const std::string_view part = std::invoke(kPart, in.boxed<Url>(0));
  return in.meter.Allocate(part.size()) ? Datum::String(std::string(part)) : Stopped();
}

// A malformed pair is left out.
Datum QueryOf(const Invocation& in) {
  const std::string& query = in.boxed<Url>(0).query;
  if (!in.meter.Allocate(query.size() * sizeof(Datum))) return Stopped();
  std::map<std::string, std::vector<Datum>> values;
  for (const absl::string_view pair : absl::StrSplit(query, '&', absl::SkipEmpty())) {
    std::string_view name = ToStd(pair);
    const auto value = PercentDecoded(CutAt(name, name.find('=')), true);
    const auto key = PercentDecoded(name, true);
    if (key && value && pair.find(';') == pair.npos) values[*key].push_back(Datum::String(*value));
  }
  std::vector<std::pair<Datum, Datum>> entries;
  for (auto& [key, list] : values) {
    entries.emplace_back(Datum::String(key), Datum::List(std::move(list)));
  }
  return Datum::Map(std::move(entries));
}

}  // namespace

bool IsRequestUri(std::string_view text) { return ParseUrl(text, true).has_value(); }

void AddUrlFunctions(Library& library) {
  library.AddType("Url", Url::kTypeName);
  library.Add("url(string) -> Url", MakeUrl, kRewriting);
  library.Add("isURL(string) -> bool", [](const Invocation& in) {
    return Datum::Bool(in.meter.Work(in.text(0).size()) && IsRequestUri(in.text(0)));
  });
  library.Add("Url.getScheme() -> string", UrlPart<&Url::scheme>);
  library.Add("Url.getHost() -> string", UrlPart<&Url::host>);
  library.Add("Url.getHostname() -> string", UrlPart<HostName>);
  library.Add("Url.getPort() -> string", UrlPart<Port>);
  library.Add("Url.getEscapedPath() -> string", UrlPart<&Url::escaped_path>);
  library.Add("Url.getQuery() -> map(string, list(string))", QueryOf);
}

}  // namespace keelson::cel
