// SPDX-License-Identifier: Apache-2.0
#include "runtime/json/json_members.h"

#include <algorithm>

#include "keelson/base/json.h"

namespace keelson::runtime {
namespace {

std::optional<std::string> Unquoted(std::string_view text) {
  if (text.size() < 2 || text.front() != '"') return std::nullopt;
  if (text.find('\\') == std::string_view::npos) {
    return std::string(text.substr(1, text.size() - 2));
  }
  const absl::StatusOr<Value> parsed = ParseJson(text);
  if (!parsed.ok()) return std::nullopt;
  return parsed->as_string();
}

}  // namespace

JsonMembers::JsonMembers(std::string_view object) : rest_(object) {
  if (!Consume('{')) rest_ = {};
}

bool JsonMembers::Next() {
  done_ = Consume('}');
  if (done_ || (!first_ && !Consume(','))) return false;
  first_ = false;
  key_ = TakeValue();
  if (!key_.starts_with('"') || !Consume(':')) return false;
  value_ = TakeValue();
  return !value_.empty();
}

bool JsonMembers::HasKey(std::string_view key) const { return Unquoted(key_) == key; }

std::optional<std::string> JsonMembers::StringValue() const { return Unquoted(value_); }

bool JsonMembers::Consume(char expected) {
  rest_.remove_prefix(std::min(rest_.find_first_not_of(kJsonSpace), rest_.size()));
  if (!rest_.starts_with(expected)) return false;
  rest_.remove_prefix(1);
  return true;
}

// Up to the next separator outside any string or bracket. Empty when there is none.
std::string_view JsonMembers::TakeValue() {
  std::size_t depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < rest_.size(); ++at) {
    const char c = rest_[at];
    if (in_string) {
      if (c == '\\') ++at;
      in_string = c != '"';
    } else if (c == '"') {
      in_string = true;
    } else if (c == '{' || c == '[') {
      ++depth;
    } else if (depth > 0) {
      if (c == '}' || c == ']') --depth;
    } else if (c == ',' || c == ':' || c == '}') {
      std::string_view value = rest_.substr(0, at);
      rest_.remove_prefix(at);
      value.remove_prefix(std::min(value.find_first_not_of(kJsonSpace), value.size()));
      return value.substr(0, value.find_last_not_of(kJsonSpace) + 1);
    }
  }
  return {};
}

}  // namespace keelson::runtime
