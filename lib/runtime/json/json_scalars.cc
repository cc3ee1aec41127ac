// SPDX-License-Identifier: Apache-2.0
#include "runtime/json/json_scalars.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/charconv.h"
#include "absl/strings/escaping.h"
#include "base/json_stream.h"
#include "base/strings.h"
#include "keelson/meta/errors.h"

namespace keelson::runtime {
namespace {

constexpr std::size_t kMaxEchoedText = 64;

template <typename Integer>
std::optional<std::uint64_t> IntegerBits(std::string_view text) {
  Integer number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return static_cast<std::uint64_t>(number);
}

std::optional<std::uint64_t> FloatBits(std::string_view text) {
  float number = 0;
  const auto result = absl::from_chars(text.data(), text.data() + text.size(), number);
  if (result.ec != std::errc() && std::abs(number) > 1) return std::nullopt;
  return std::bit_cast<std::uint32_t>(number);
}

std::optional<std::uint64_t> NumberBits(const FieldPlan& field, std::string_view text) {
  std::optional<std::uint64_t> bits;
  switch (field.descriptor->cpp_type()) {
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return std::bit_cast<std::uint64_t>(ParseJsonDouble(text));
    case FieldDescriptor::CPPTYPE_FLOAT:
      return FloatBits(text);
    case FieldDescriptor::CPPTYPE_UINT32:
      return IntegerBits<std::uint32_t>(text);
    case FieldDescriptor::CPPTYPE_UINT64:
      return IntegerBits<std::uint64_t>(text);
    case FieldDescriptor::CPPTYPE_INT64:
      bits = IntegerBits<std::int64_t>(text);
      break;
    default:
      bits = IntegerBits<std::int32_t>(text);
  }
  const bool zigzag =
      field.type == FieldDescriptor::TYPE_SINT32 || field.type == FieldDescriptor::TYPE_SINT64;
  if (!bits || !zigzag) return bits;
  return ToZigZag(static_cast<std::int64_t>(*bits));
}

// As Go does it: padding is required, and line breaks are the only noise allowed.
absl::Status AppendBase64Field(std::string& out, std::uint32_t number, std::string_view text) {
  std::string digits(text);
  std::erase_if(digits, [](char c) { return c == '\r' || c == '\n'; });
  const std::size_t length = digits.find_last_not_of('=') + 1;
  const bool well_formed =
      digits.size() % 4 == 0 && digits.size() - length <= 2 &&
      std::ranges::all_of(std::string_view(digits).substr(0, length), [](char c) {
        return absl::ascii_isalnum(static_cast<unsigned char>(c)) || c == '+' || c == '/';
      });
  std::string bytes;
  // The text may be a secret, so the error does not repeat it.
  if (!well_formed || !absl::Base64Unescape(digits, &bytes)) {
    return BadRequestError("illegal base64 data");
  }
  AppendBytesField(out, number, bytes);
  return absl::OkStatus();
}

absl::Status AppendEnumField(std::string& out, const FieldPlan& field, std::string_view name) {
  const google::protobuf::EnumDescriptor& type = *field.descriptor->enum_type();
  const google::protobuf::EnumValueDescriptor* value = type.FindValueByName(std::string(name));
  if (value == nullptr) {
    std::string problem = Cat(Quote(name.substr(0, kMaxEchoedText)), " is not one of ");
    for (int i = 0; i < type.value_count(); ++i) {
      Append(problem, i == 0 ? "" : ", ", type.value(i)->name());
    }
    return BadRequestError(problem);
  }
  AppendNumberField(out, field.number, field.wire, static_cast<std::uint64_t>(value->number()));
  return absl::OkStatus();
}

JsonToken::Type JsonTypeOfElement(const FieldPlan& field) {
  if (field.message != nullptr) return JsonToken::Type::kMap;
  if (field.type == FieldDescriptor::TYPE_BOOL) return JsonToken::Type::kBool;
  const bool text = field.wire == WireType::kBytes || field.type == FieldDescriptor::TYPE_ENUM;
  return text ? JsonToken::Type::kString : JsonToken::Type::kNumber;
}

}  // namespace

JsonToken::Type JsonTypeOf(const FieldPlan& field) {
  return field.shape == FieldPlan::Shape::kList ? JsonToken::Type::kArray
                                                : JsonTypeOfElement(field);
}

absl::Status AppendScalarField(std::string& out, const FieldPlan& field, const JsonToken& token) {
  const bool is_null = token.type == JsonToken::Type::kNull;
  if (!is_null && token.type != JsonTypeOfElement(field)) {
    return MistypedError(token, field.descriptor->type_name());
  }
  if (field.type == FieldDescriptor::TYPE_STRING) {
    AppendBytesField(out, field.number, token.text);
  } else if (field.type == FieldDescriptor::TYPE_BYTES) {
    return AppendBase64Field(out, field.number, token.text);
  } else if (is_null || token.type == JsonToken::Type::kBool) {
    AppendNumberField(out, field.number, field.wire, token.text == "true" ? 1 : 0);
  } else if (field.type == FieldDescriptor::TYPE_ENUM) {
    return AppendEnumField(out, field, token.text);
  } else {
    const std::optional<std::uint64_t> bits = NumberBits(field, token.text);
    if (!bits) {
      return BadRequestError(Cat("cannot unmarshal number ", token.text.substr(0, kMaxEchoedText),
                                 " into ", field.descriptor->type_name()));
    }
    AppendNumberField(out, field.number, field.wire, *bits);
  }
  return absl::OkStatus();
}

absl::Status MistypedError(const JsonToken& token, std::string_view wanted) {
  constexpr std::array<std::string_view, 6> kNames = {"null",   "bool",  "number",
                                                      "string", "array", "object"};
  return BadRequestError(
      Cat("cannot unmarshal ", kNames.at(static_cast<std::size_t>(token.type)), " into ", wanted));
}

}  // namespace keelson::runtime
