// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstddef>

#include "absl/strings/charconv.h"
#include "base/json_stream.h"
#include "base/strings.h"
#include "base/utf8.h"
#include "keelson/base/status_macros.h"

// To find that its stack needs a first block, RapidJSON 1.1 adds to a null pointer.
#ifdef __clang__
#pragma clang attribute push(__attribute__((no_sanitize("pointer-overflow"))), apply_to = function)
#endif
#include "rapidjson/encodedstream.h"
#include "rapidjson/error/en.h"
#include "rapidjson/memorystream.h"
#include "rapidjson/reader.h"
#include "rapidjson/stringbuffer.h"
#ifdef __clang__
#pragma clang attribute pop
#endif

namespace keelson {
namespace {

// RapidJSON's own conversion of numbers misrounds, and crashes on some exponents. Its check of the
// encoding is off because the text is repaired first.
constexpr unsigned kReaderFlags = rapidjson::kParseInsituFlag | rapidjson::kParseIterativeFlag |
                                  rapidjson::kParseNumbersAsStringsFlag |
                                  rapidjson::kParseStopWhenDoneFlag;

// Stands between RapidJSON and a handler, and enforces the limits.
class GuardedHandler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, GuardedHandler> {
 public:
  explicit GuardedHandler(JsonHandler& handler) : handler_(handler) {}

  bool Null() { return handler_.Null(); }
  bool Bool(bool value) { return handler_.Bool(value); }
  bool RawNumber(const char* data, rapidjson::SizeType size, bool /*copy*/) {
    constexpr std::size_t kDigitsOfLargestDouble = 309;
    const std::string_view text(data, size);
    const bool may_overflow =
        size >= kDigitsOfLargestDouble ||
        std::ranges::any_of(text, [](char c) { return c == 'e' || c == 'E'; });
    if (may_overflow && std::isinf(ParseJsonDouble(text))) {
      refusal_ = "the number is too large";
      return false;
    }
    return handler_.Number(text);
  }
  bool String(const char* data, rapidjson::SizeType size, bool /*copy*/) {
    return handler_.String({data, size});
  }
  bool Key(const char* data, rapidjson::SizeType size, bool /*copy*/) {
    return handler_.Key({data, size});
  }
  bool StartObject() { return Descend() && handler_.StartMap(); }
  bool StartArray() { return Descend() && handler_.StartArray(); }
  bool EndObject(rapidjson::SizeType /*size*/) {
    --depth_;
    return handler_.EndMap();
  }
  bool EndArray(rapidjson::SizeType /*size*/) {
    --depth_;
    return handler_.EndArray();
  }

  // Empty unless a limit stopped the reader.
  const std::string& refusal() const { return refusal_; }

 private:
  bool Descend() {
    if (++depth_ <= kMaxNestingDepth) return true;
    refusal_ = Cat("nested deeper than ", kMaxNestingDepth, " levels");
    return false;
  }

  JsonHandler& handler_;
  int depth_ = 0;
  std::string refusal_;
};

// The code of the \uXXXX escape at `at`, or zero.
char32_t EscapedCodeAt(std::string_view text, std::size_t at) {
  if (text.size() < at + 6 || text[at] != '\\' || text[at + 1] != 'u') return 0;
  std::uint32_t code = 0;
  std::from_chars(text.data() + at + 2, text.data() + at + 6, code, 16);
  return code;
}

// RapidJSON refuses a lone high surrogate and turns a lone low one into invalid UTF-8. Returns
// the place of the first, or npos.
std::size_t ReplaceLoneSurrogates(std::string& text) {
  std::size_t first = std::string::npos;
  for (std::size_t at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 2)) {
    const char32_t code = EscapedCodeAt(text, at);
    if (IsHighSurrogate(code) && IsLowSurrogate(EscapedCodeAt(text, at + 6))) {
      at += 6;
    } else if (IsHighSurrogate(code) || IsLowSurrogate(code)) {
      text.replace(at + 2, 4, "fffd");
      first = std::min(first, at);
    }
  }
  return first;
}

// Parses a copy of the text in place, so that strings need no memory of their own.
class JsonReader {
 public:
  JsonReader(std::string_view text, JsonHandler& handler)
      : text_(text),
        buffer_(RepairUtf8(text)),
        stream_(buffer_.data()),
        handler_(handler),
        lone_surrogate_(ReplaceLoneSurrogates(buffer_)) {}

  absl::Status ExpectWholeCharacters() const {
    if (lone_surrogate_ == std::string::npos) return absl::OkStatus();
    return Malformed(lone_surrogate_, "half of a surrogate pair is no character");
  }

  absl::Status ReadValue() {
    const rapidjson::ParseResult result = reader_.Parse<kReaderFlags>(stream_, handler_);
    if (!result.IsError()) return absl::OkStatus();
    if (!handler_.refusal().empty()) return Malformed(result.Offset(), handler_.refusal());
    if (result.Code() == rapidjson::kParseErrorTermination) {
      return absl::AbortedError(Position(result.Offset()));
    }
    if (result.Offset() >= buffer_.size()) return Malformed(result.Offset(), "unexpected end");
    std::string why = rapidjson::GetParseError_En(result.Code());
    why.front() = static_cast<char>(why.front() | ' ');  // Lower case.
    why.pop_back();                                      // The full stop.
    return Malformed(result.Offset(), why);
  }

  // Goes by the size: RapidJSON takes any NUL for the end.
  bool AtEnd() {
    rapidjson::SkipWhitespace(stream_);
    return stream_.Tell() == buffer_.size();
  }

  absl::Status ExpectEnd() {
    return AtEnd() ? absl::OkStatus() : Malformed(stream_.Tell(), "more text follows the value");
  }

 private:
  std::string Position(std::size_t offset) const {
    // Parsing has overwritten the buffer.
    const std::string before = RepairUtf8(text_.substr(0, offset)).substr(0, offset);
    const std::size_t line_start = before.rfind('\n') + 1;
    return Cat("line ", std::ranges::count(before, '\n') + 1, ", column ",
               before.size() - line_start + 1);
  }

  absl::Status Malformed(std::size_t offset, std::string_view why) const {
    return absl::InvalidArgumentError(Cat("invalid JSON at ", Position(offset), ": ", why));
  }

  std::string_view text_;
  std::string buffer_;
  rapidjson::InsituStringStream stream_;
  GuardedHandler handler_;
  std::size_t lone_surrogate_;
  rapidjson::Reader reader_;
};

}  // namespace

absl::Status ReadJson(std::string_view text, JsonHandler& handler) {
  JsonReader reader(text, handler);
  const absl::Status status = reader.ReadValue();
  return status.ok() ? reader.ExpectEnd() : status;
}

absl::Status ReadJsonSequence(std::string_view text, JsonHandler& handler) {
  JsonReader reader(text, handler);
  absl::Status status;
  while (status.ok() && !reader.AtEnd()) status = reader.ReadValue();
  return status.ok() ? reader.ExpectWholeCharacters() : status;
}

absl::StatusOr<std::vector<Value>> ParseJsonDocuments(std::string_view bytes,
                                                      const ParseOptions& options) {
  using ToUtf8 = rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>;
  rapidjson::MemoryStream file(bytes.data(), bytes.size());
  rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> characters(file);
  rapidjson::StringBuffer text;
  bool whole = true;
  while (whole && characters.Peek() != 0) whole = ToUtf8::Transcode(characters, text);
  if (!whole || file.Tell() != bytes.size()) {
    return absl::InvalidArgumentError(Cat("invalid JSON at byte ", file.Tell(), ": no character"));
  }
  ValueBuilder builder(options);
  KEELSON_RETURN_IF_ERROR(ReadJsonSequence({text.GetString(), text.GetSize()}, builder));
  return builder.TakeAll();
}

std::optional<std::int64_t> ParseJsonInt(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

double ParseJsonDouble(std::string_view text) {
  // Unlike the standard one, Abseil's tells overflow from underflow.
  double number = 0;
  const auto result = absl::from_chars(text.data(), text.data() + text.size(), number);
  const bool overflow = result.ec == std::errc::result_out_of_range && std::abs(number) > 1;
  return overflow ? std::copysign(HUGE_VAL, number) : number;
}

Value ParseJsonNumber(std::string_view text) {
  if (const std::optional<std::int64_t> integer = ParseJsonInt(text)) return *integer;
  return ParseJsonDouble(text);
}

}  // namespace keelson
