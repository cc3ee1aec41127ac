// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace keelson::runtime {

inline constexpr std::string_view kJsonSpace = " \t\r\n";

// Steps through the members of a JSON object without reading their values, or checking them.
class JsonMembers {
 public:
  explicit JsonMembers(std::string_view object);

  // False at the end, or where the text is no object.
  bool Next();
  // Whether the closing brace was reached.
  bool done() const { return done_; }

  bool HasKey(std::string_view key) const;
  std::string_view value() const { return value_; }
  // Nothing unless the value is a string.
  std::optional<std::string> StringValue() const;

 private:
  bool Consume(char expected);
  std::string_view TakeValue();

  std::string_view rest_;
  std::string_view key_;
  std::string_view value_;
  bool first_ = true;
  bool done_ = false;
};

}  // namespace keelson::runtime
