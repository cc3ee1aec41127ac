// SPDX-License-Identifier: Apache-2.0
#include "keelson/rules/webhook_client.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/strings.h"

namespace keelson::rules {
namespace {

// Takes what follows the first `separator` off `text`.
std::string_view CutTail(std::string_view& text, char separator) {
  const std::size_t at = text.find(separator);
  if (at == text.npos) return {};
  const std::string_view tail = text.substr(at + 1);
  text = text.substr(0, at);
  return tail;
}

bool HasBadEscape(std::string_view text) {
  for (std::size_t at = text.find('%'); at != text.npos; at = text.find('%', at + 1)) {
    if (at + 2 >= text.size() || !absl::ascii_isxdigit(static_cast<unsigned char>(text[at + 1])) ||
        !absl::ascii_isxdigit(static_cast<unsigned char>(text[at + 2]))) {
      return true;
    }
  }
  return false;
}

bool IsMalformedHost(std::string_view host) {
  if (host.find_first_of(" \\^`{|}") != host.npos) return true;
  if (host.starts_with('[')) {
    const std::size_t end = host.rfind(']');
    if (end == host.npos) return true;
    host.remove_prefix(end + 1);
    if (!host.empty() && !host.starts_with(':')) return true;
  }
  const std::size_t colon = host.rfind(':');
  return colon != host.npos && host.find_first_not_of("0123456789", colon + 1) != host.npos;
}

}  // namespace

void ValidateWebhookUrl(const std::string& url, const Field& field) {
  constexpr std::string_view kForm = "; desired format: https://host[/path]";
  std::string_view rest = url;
  const std::string_view fragment = CutTail(rest, '#');
  const std::string_view query = CutTail(rest, '?');
  std::string_view authority;
  if (const std::size_t at = rest.find("://"); at != rest.npos) {
    authority = rest.substr(at + 3, rest.find('/', at + 3) - at - 3);
  }
  const std::string_view host = authority.substr(authority.rfind('@') + 1);
  const bool has_control = std::ranges::any_of(
      url, [](char c) { return absl::ascii_iscntrl(static_cast<unsigned char>(c)); });
  // A colon in the first segment must end a scheme, and that begins with a letter.
  const bool bad_scheme = rest.find(':') < rest.find('/') &&
                          !absl::ascii_isalpha(static_cast<unsigned char>(rest.front()));
  if (has_control || bad_scheme || HasBadEscape(rest) || IsMalformedHost(host)) {
    return field.Required(Cat("url must be a valid URL", kForm));
  }
  // The errors show only a part each: the whole may hold a password.
  if (!absl::StartsWithIgnoreCase(url, "https:")) {
    field.Invalid(rest.substr(0, std::min(rest.find(':'), rest.find('@'))),
                  Cat("'https' is the only allowed URL scheme", kForm));
  }
  if (host.empty()) field.Invalid(host, Cat("host must be specified", kForm));
  if (host.size() != authority.size())
    field.Invalid(host, "user information is not permitted in the URL");
  if (!fragment.empty()) field.Invalid(fragment, "fragments are not permitted in the URL");
  if (!query.empty()) field.Invalid(query, "query parameters are not permitted in the URL");
}

void ValidateWebhookPath(const std::string& path, const Field& field) {
  if (path.empty() || path == "/") return;
  if (!path.starts_with('/')) return field.Invalid(path, "must start with a '/'");
  std::string_view steps = std::string_view(path).substr(1);
  if (steps.ends_with('/')) steps.remove_suffix(1);
  int index = 0;
  for (const absl::string_view step : absl::StrSplit(ToAbsl(steps), '/')) {
    const std::string segment = Cat("segment[", index++, "]");
    if (step.empty()) return field.Invalid(path, Cat(segment, " may not be empty"));
    if (const NameProblems problems = CheckDnsSubdomain(ToStd(step)); !problems.empty()) {
      return field.Invalid(path, Cat(segment, ": ", *problems.begin()));
    }
  }
}

}  // namespace keelson::rules
