// SPDX-License-Identifier: Apache-2.0
#include "keelson/meta/field_error.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "base/strings.h"
#include "keelson/base/json.h"

namespace keelson {
namespace {

constexpr std::size_t kMaxShownSize = 512;

struct FieldErrorWords {
  std::string_view reason;
  std::string_view summary;
};

const FieldErrorWords& WordsFor(FieldError::Type type) {
  static constexpr std::array<FieldErrorWords, 10> kWords = {{
      {"FieldValueRequired", "Required value"},
      {"FieldValueInvalid", "Invalid value"},
      {"FieldValueTypeInvalid", "Invalid value"},
      {"FieldValueNotSupported", "Unsupported value"},
      {"FieldValueDuplicate", "Duplicate value"},
      {"FieldValueForbidden", "Forbidden"},
      {"FieldValueNotFound", "Not found"},
      {"FieldValueTooLong", "Too long"},
      {"FieldValueTooMany", "Too many"},
      {"InternalError", "Internal error"},
  }};
  return kWords[static_cast<std::size_t>(type)];
}

std::string ShowValue(const Value& value) {
  return value.is_string() ? Quote(Abbreviate(value.as_string(), kMaxShownSize))
                           : Abbreviate(ToJson(value), kMaxShownSize);
}

}  // namespace

FieldPath::FieldPath(std::string_view root) { Append(root); }

FieldPath FieldPath::operator/(std::string_view child) const {
  FieldPath path = *this;
  if (size_ > 0) path.Append(".");
  path.Append(child);
  return path;
}

FieldPath FieldPath::Key(std::string_view key) const {
  FieldPath path = *this;
  path.Append("[");
  path.Append(key);
  path.Append("]");
  return path;
}

FieldPath FieldPath::Index(std::size_t index) const {
  char digits[20];
  return Key({digits, std::to_chars(digits, digits + sizeof digits, index).ptr});
}

std::string_view FieldPath::view() const {
  return long_.empty() ? std::string_view(inline_, size_) : long_;
}

void FieldPath::Append(std::string_view text) {
  if (long_.empty() && size_ + text.size() <= kInlineSize) {
    std::ranges::copy(text, inline_ + size_);
    size_ += text.size();
    return;
  }
  if (long_.empty()) long_.assign(inline_, size_);
  long_ += Abbreviate(text, kMaxShownSize);
  size_ = kInlineSize;
}

std::string_view FieldError::reason() const { return WordsFor(type).reason; }

std::string FieldError::ToString() const {
  return field.empty() ? message : Cat(field, ": ", message);
}

void FieldErrors::Required(const FieldPath& path, std::string_view detail) {
  Report(FieldError::Type::kRequired, path, nullptr, detail);
}

void FieldErrors::Invalid(const FieldPath& path, const Value& value, std::string_view detail) {
  Report(FieldError::Type::kInvalid, path, &value, detail);
}

void FieldErrors::TypeInvalid(const FieldPath& path, const Value& value, std::string_view detail) {
  Report(FieldError::Type::kTypeInvalid, path, &value, detail);
}

void FieldErrors::NotSupported(const FieldPath& path, const Value& value,
                               std::span<const std::string_view> supported) {
  constexpr std::size_t kMaxListSize = 4096;
  std::string detail;
  for (const std::string_view choice : supported) {
    if (detail.size() > kMaxListSize) {
      detail += ", ...";
      break;
    }
    Append(detail, detail.empty() ? "supported values: " : ", ", Quote(Abbreviate(choice)));
  }
  Report(FieldError::Type::kNotSupported, path, &value, detail);
}

void FieldErrors::Duplicate(const FieldPath& path, const Value& value) {
  Report(FieldError::Type::kDuplicate, path, &value, {});
}

void FieldErrors::Forbidden(const FieldPath& path, std::string_view detail) {
  Report(FieldError::Type::kForbidden, path, nullptr, detail);
}

void FieldErrors::NotFound(const FieldPath& path, const Value& value) {
  Report(FieldError::Type::kNotFound, path, &value, {});
}

void FieldErrors::TooLong(const FieldPath& path, std::size_t max_bytes) {
  Report(FieldError::Type::kTooLong, path, nullptr,
         Cat("may not be more than ", max_bytes, max_bytes == 1 ? " byte" : " bytes"));
}

void FieldErrors::TooMany(const FieldPath& path, std::size_t count, std::size_t max_count) {
  const Value value = count;
  Report(FieldError::Type::kTooMany, path, &value,
         Cat("must have at most ", max_count, max_count == 1 ? " item" : " items"));
}

void FieldErrors::Add(FieldError error) {
  if (size() < kMaxSize) errors_.push_back(std::move(error));
}

void FieldErrors::Report(FieldError::Type type, const FieldPath& path, const Value* value,
                         std::string_view detail) {
  if (size() >= kMaxSize) return;
  std::string message(WordsFor(type).summary);
  if (value != nullptr) Append(message, ": ", ShowValue(*value));
  if (!detail.empty()) Append(message, ": ", detail);
  errors_.push_back({type, path.ToString(), std::move(message)});
}

}  // namespace keelson
