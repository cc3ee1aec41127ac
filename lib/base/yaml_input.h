// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <yaml.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_replace.h"
#include "base/strings.h"

namespace keelson {

// Gives libyaml its input a piece at a time, which is where two things can be done that it has no
// option for.
//
// One is to stop at too many %TAG directives. The other is to take what Kubernetes' parser does and
// libyaml does not: the escape \' between double quotes, and a plain scalar that ends in a colon
// just before the `,`, `]` or `}` of a flow collection. A marker between the two characters of each
// makes libyaml take them. Wherever else they are, it changes nothing but the text of a scalar or a
// comment, so there is no need to know where that is.
class YamlInput {
 public:
  // libyaml compares each with all the others.
  static constexpr int kMaxTagDirectives = 100;

  YamlInput(std::string_view text, yaml_parser_t& parser) : text_(text), parser_(parser) {}

  // A yaml_read_handler_t.
  static int Read(void* self, unsigned char* buffer, std::size_t room, std::size_t* size) {
    auto& input = *static_cast<YamlInput*>(self);
    const std::string_view piece = input.Take(room);
    *size = piece.copy(reinterpret_cast<char*>(buffer), piece.size());
    return input.too_many_tags() ? 0 : 1;
  }

  bool too_many_tags() const {
    constexpr int kDefaultTagDirectives = 2;
    return parser_.tag_directives.top - parser_.tag_directives.start >
           kMaxTagDirectives + kDefaultTagDirectives;
  }

  // Of the byte that libyaml counts as number `offset`.
  std::size_t LineAt(std::size_t offset) const {
    return std::ranges::count(marked_.empty() ? text_.substr(0, offset)
                                              : std::string_view(marked_).substr(0, offset),
                              '\n') +
           1;
  }

  void Unmark(std::string& scalar) const {
    if (!marked_.empty()) absl::StrReplaceAll({{marker_, ""}}, &scalar);
  }

 private:
  std::string_view Take(std::size_t room) {
    // libyaml names the encoding once it has had three bytes.
    constexpr std::size_t kOpening = 3;
    if (taken_ == 0) room = kOpening;
    if (taken_ == kOpening) Mark();
    const std::string_view piece = (marked_.empty() ? text_ : marked_).substr(taken_, room);
    taken_ += piece.size();
    return piece;
  }

  // In the encoding that libyaml has found.
  std::string Spelled(std::string_view ascii) const {
    if (parser_.encoding == YAML_UTF8_ENCODING) return std::string(ascii);
    std::string wide(2 * ascii.size(), '\0');
    const std::size_t low = parser_.encoding == YAML_UTF16LE_ENCODING ? 0 : 1;
    for (std::size_t i = 0; i < ascii.size(); ++i) wide[2 * i + low] = ascii[i];
    return wide;
  }

  void Mark() {
    const std::size_t unit = Spelled(" ").size();
    std::vector<std::size_t> places;
    for (const char* pair : {"\\'", ":,", ":]", ":}"}) {
      const std::string sought = Spelled(pair);
      for (std::size_t at = taken_ - unit; (at = text_.find(sought, at)) != text_.npos; ++at) {
        if (at % unit == 0) places.push_back(at + unit);
      }
    }
    if (places.empty()) return;
    std::ranges::sort(places);
    // It is not in the text, and starts with a slash, which a backslash before it leaves as it is.
    const auto hash = static_cast<std::uint32_t>(std::hash<std::string_view>()(text_));
    marker_ = Cat("/", absl::Hex(hash, absl::kZeroPad8));
    const std::string marker = Spelled(marker_);
    std::size_t copied = 0;
    for (const std::size_t place : places) {
      Append(marked_, text_.substr(copied, place - copied), marker);
      copied = place;
    }
    marked_ += text_.substr(copied);
  }

  const std::string_view text_;
  const yaml_parser_t& parser_;
  std::string marker_;
  std::string marked_;  // Empty if the text needs no marker.
  std::size_t taken_ = 0;
};

}  // namespace keelson
