// SPDX-License-Identifier: Apache-2.0
#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>

#include "base/json_stream.h"
#include "base/strings.h"
#include "base/utf8.h"

namespace keelson {
namespace {

// The bytes that go into a JSON string without a closer look.
constexpr std::array<bool, 256> kVerbatim = [] {
  std::array<bool, 256> verbatim{};
  for (std::size_t c = ' '; c < 0x80; ++c) {
    verbatim[c] = c != '"' && c != '\\' && c != '<' && c != '>' && c != '&';
  }
  return verbatim;
}();

void AppendJsonEscape(std::string& out, char32_t code) {
  constexpr std::u32string_view kEscaped = U"\"\\\b\f\n\r\t";
  constexpr std::string_view kEscapes = "\"\\bfnrt";
  out += '\\';
  if (const std::size_t escape = kEscaped.find(code); escape != std::u32string_view::npos) {
    out += kEscapes[escape];
  } else {
    Append(out, "u", absl::Hex(static_cast<std::uint32_t>(code), absl::kZeroPad4));
  }
}

// Lays out 0.`digits` times ten to the `point` with no exponent.
void AppendPositional(std::string& out, std::string_view digits, int point) {
  const auto places = static_cast<std::size_t>(std::abs(point));
  if (point <= 0) {
    out.append("0.").append(places, '0').append(digits);
  } else if (places >= digits.size()) {
    out.append(digits).append(places - digits.size(), '0');
  } else {
    Append(out, digits.substr(0, places), ".", digits.substr(places));
  }
}

class JsonTreeWriter {
 public:
  JsonTreeWriter(std::string& out, int indent)
      : out_(out), indent_(indent > 0 ? static_cast<std::size_t>(indent) : 0) {}

  void Write(const Value& value, std::size_t depth) {
    switch (value.type()) {
      case Value::Type::kNull:
        out_ += "null";
        return;
      case Value::Type::kBool:
        out_ += value.as_bool() ? "true" : "false";
        return;
      case Value::Type::kInt:
        return AppendJsonInt(out_, value.as_int());
      case Value::Type::kDouble:
        return AppendJsonDouble(out_, value.as_double());
      case Value::Type::kString:
        return AppendJsonString(out_, value.as_string());
      case Value::Type::kArray:
        return WriteArray(value.as_array(), depth);
      case Value::Type::kMap:
        return WriteMap(value.as_map(), depth);
    }
  }

 private:
  void WriteArray(const Value::Array& items, std::size_t depth) {
    out_ += '[';
    for (const Value& item : items) {
      if (&item != items.data()) out_ += ',';
      BreakLine(depth + 1);
      Write(item, depth + 1);
    }
    if (!items.empty()) BreakLine(depth);
    out_ += ']';
  }

  void WriteMap(const Value::Map& members, std::size_t depth) {
    out_ += '{';
    for (const Value::Map::Member& member : members) {
      if (&member != &*members.begin()) out_ += ',';
      BreakLine(depth + 1);
      AppendJsonString(out_, member.first);
      out_ += ':';
      if (indent_ > 0) out_ += ' ';
      Write(member.second, depth + 1);
    }
    if (!members.empty()) BreakLine(depth);
    out_ += '}';
  }

  void BreakLine(std::size_t depth) {
    if (indent_ > 0) out_.append("\n").append(depth * indent_, ' ');
  }

  std::string& out_;
  std::size_t indent_;
};

}  // namespace

void AppendJsonString(std::string& out, std::string_view text) {
  out += '"';
  std::size_t written = 0;
  for (std::size_t at = 0; at < text.size();) {
    if (kVerbatim[static_cast<unsigned char>(text[at])]) {
      ++at;
      continue;
    }
    const Utf8Character next = DecodeUtf8(text.substr(at));
    if (next.size == 1 || next.code == 0x2028 || next.code == 0x2029) {
      out.append(text, written, at - written);
      AppendJsonEscape(out, next.code);
      written = at + next.size;
    }
    at += next.size;
  }
  out.append(text, written);
  out += '"';
}

void AppendJsonInt(std::string& out, std::int64_t number) {
  char buffer[20];
  const char* end = std::to_chars(buffer, buffer + sizeof buffer, number).ptr;
  out.append(buffer, static_cast<std::size_t>(end - buffer));
}

void AppendJsonDouble(std::string& out, double number) {
  if (!std::isfinite(number)) {
    out += "null";
    return;
  }
  if (number < 0) out += '-';
  // The fewest digits that read back the same, as in "1.25e+02".
  char buffer[32];
  const std::string_view shortest(
      buffer,
      std::to_chars(buffer, buffer + sizeof buffer, std::abs(number), std::chars_format::scientific)
          .ptr);
  const std::size_t e = shortest.find('e');
  const auto size = static_cast<int>(ParseJsonInt(shortest.substr(e + 2)).value_or(0));
  const int exponent = shortest[e + 1] == '-' ? -size : size;
  if (exponent < -6 || exponent >= 21) {
    Append(out, shortest.substr(0, e + 2), size);
    return;
  }
  std::string digits(shortest.substr(0, e));
  std::erase(digits, '.');
  AppendPositional(out, digits, exponent + 1);
}

void AppendJson(std::string& out, const Value& value) { JsonTreeWriter(out, 0).Write(value, 0); }

std::string ToJson(const Value& value, int indent) {
  std::string out;
  JsonTreeWriter(out, indent).Write(value, 0);
  return out;
}

}  // namespace keelson
