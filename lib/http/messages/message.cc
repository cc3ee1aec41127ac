// SPDX-License-Identifier: Apache-2.0
#include "keelson/http/message.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "keelson/http/syntax.h"

namespace keelson::http {
namespace {

auto Named(std::string_view name) {
  return [name](const Headers::Field& field) { return EqualsIgnoringCase(field.first, name); };
}

}  // namespace

std::string_view Headers::Get(std::string_view name) const {
  const auto found = std::ranges::find_if(fields_, Named(name));
  return found == fields_.end() ? std::string_view() : found->second;
}

std::vector<std::string_view> Headers::GetAll(std::string_view name) const {
  std::vector<std::string_view> values;
  for (const auto& [key, value] : fields_) {
    if (EqualsIgnoringCase(key, name)) values.emplace_back(value);
  }
  return values;
}

bool Headers::Has(std::string_view name) const { return std::ranges::any_of(fields_, Named(name)); }

bool Headers::HasToken(std::string_view name, std::string_view token) const {
  for (const std::string_view value : GetAll(name)) {
    for (const absl::string_view item : absl::StrSplit(ToAbsl(value), ',')) {
      if (EqualsIgnoringCase(ToStd(absl::StripAsciiWhitespace(item)), token)) return true;
    }
  }
  return false;
}

void Headers::Add(std::string_view name, std::string_view value) {
  constexpr std::size_t kUsualCount = 8;
  if (fields_.empty()) fields_.reserve(kUsualCount);
  fields_.emplace_back(name, value);
}

void Headers::Set(std::string_view name, std::string_view value) {
  Field field(name, value);  // Either may point into a field that is about to go.
  std::erase_if(fields_, Named(field.first));
  fields_.push_back(std::move(field));
}

void Headers::Remove(std::string_view name) {
  const std::string copy(name);  // It may point into a field that is about to go.
  std::erase_if(fields_, Named(copy));
}

Stream::~Stream() {
  for (const std::function<void()>& action : when_gone_) action();
}

Response Handler::Refuse(const Request& /*request*/, int status, std::string_view why) {
  return {.status = status,
          .headers = {{"Content-Type", "text/plain; charset=utf-8"},
                      {"X-Content-Type-Options", "nosniff"}},
          .body = Cat(why, "\n")};
}

}  // namespace keelson::http
