// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace keelson::apiserver {

// Indents well-formed JSON, which may come in pieces, and keeps its keys in their order.
class JsonIndenter {
 public:
  void Append(std::string_view piece, std::string& out);

 private:
  void AppendOutsideString(char c, std::string& out);
  void BreakLine(std::string& out) const;

  std::size_t depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
  bool just_opened_ = false;
};

}  // namespace keelson::apiserver
