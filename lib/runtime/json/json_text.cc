// SPDX-License-Identifier: Apache-2.0
#include "runtime/json/json_text.h"

#include <algorithm>
#include <array>

namespace keelson::runtime {
namespace {

constexpr std::array<bool, 256> kPlainInString = [] {
  std::array<bool, 256> plain{};
  std::fill(plain.begin() + ' ', plain.begin() + 0x7f, true);
  for (const unsigned char special : {'"', '\\', '<', '>', '&'}) plain[special] = false;
  return plain;
}();

// Knows only objects and ASCII strings.
class PlainJsonScanner {
 public:
  explicit PlainJsonScanner(std::string_view text) : at_(text.data()), end_(at_ + text.size()) {}

  bool ScanAll() { return ScanValue(0) && at_ == end_; }

 private:
  bool ScanValue(int depth) {
    if (!Skip('{')) return ScanString();
    if (depth >= kMaxNestingDepth) return false;
    if (Skip('}')) return true;
    do {
      if (!ScanString() || !Skip(':') || !ScanValue(depth + 1)) return false;
    } while (Skip(','));
    return Skip('}');
  }

  bool ScanString() {
    if (!Skip('"')) return false;
    do {
      while (at_ != end_ && kPlainInString[static_cast<unsigned char>(*at_)]) ++at_;
      if (Skip('"')) return true;
    } while (Skip('\\') && (Skip('"') || Skip('\\')));
    return false;
  }

  bool Skip(char expected) {
    if (at_ == end_ || *at_ != expected) return false;
    ++at_;
    return true;
  }

  const char* at_;
  const char* end_;
};

}  // namespace

bool IsPlainCompactJson(std::string_view text) { return PlainJsonScanner(text).ScanAll(); }

bool ReplayValue(const Value& value, JsonHandler& handler) {
  if (value.is_string()) return handler.String(value.as_string());
  if (value.is_bool()) return handler.Bool(value.as_bool());
  if (value.is_map()) {
    if (!handler.StartMap()) return false;
    for (const auto& [key, member] : value.as_map()) {
      if (!handler.Key(key) || !ReplayValue(member, handler)) return false;
    }
    return handler.EndMap();
  }
  if (value.is_array()) {
    if (!handler.StartArray()) return false;
    for (const Value& item : value.as_array()) {
      if (!ReplayValue(item, handler)) return false;
    }
    return handler.EndArray();
  }
  const std::string text = ToJson(value);
  return text == "null" ? handler.Null() : handler.Number(text);
}

}  // namespace keelson::runtime
