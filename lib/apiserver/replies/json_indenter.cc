// SPDX-License-Identifier: Apache-2.0
#include "apiserver/replies/json_indenter.h"

#include <utility>

#include "absl/strings/ascii.h"

namespace keelson::apiserver {

void JsonIndenter::Append(std::string_view piece, std::string& out) {
  for (const char c : piece) {
    if (in_string_) {
      out += c;
      in_string_ = escaped_ || c != '"';
      escaped_ = !escaped_ && c == '\\';
    } else if (!absl::ascii_isspace(c)) {
      AppendOutsideString(c, out);
    }
  }
}

void JsonIndenter::AppendOutsideString(char c, std::string& out) {
  const bool first = std::exchange(just_opened_, false);
  if (c == '}' || c == ']') {
    if (depth_ > 0) --depth_;
    if (!first) BreakLine(out);
    out += c;
    if (depth_ == 0) out += '\n';
    return;
  }
  if (first) BreakLine(out);
  out += c;
  if (c == '{' || c == '[') {
    ++depth_;
    just_opened_ = true;
  }
  if (c == ',') BreakLine(out);
  if (c == ':') out += ' ';
  if (c == '"') in_string_ = true;
}

void JsonIndenter::BreakLine(std::string& out) const {
  out += '\n';
  out.append(2 * depth_, ' ');
}

}  // namespace keelson::apiserver
