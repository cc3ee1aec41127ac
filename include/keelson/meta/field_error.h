// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "keelson/base/value.h"

namespace keelson {

// Where a field is: `spec / "containers" / 0 / "name"` is "spec.containers[0].name".
//
// A self-contained value; a path of ordinary length is built without allocating. A name or key of
// over 512 bytes is shortened.
class FieldPath {
 public:
  FieldPath() = default;
  FieldPath(const char* root) : FieldPath(std::string_view(root)) {}
  explicit FieldPath(std::string_view root);

  FieldPath operator/(std::string_view child) const;
  template <std::integral T>
  FieldPath operator/(T index) const {
    return Index(static_cast<std::size_t>(index));
  }
  // A map's entry: "metadata.labels[app]".
  FieldPath Key(std::string_view key) const;

  std::string_view view() const;
  std::string ToString() const { return std::string(view()); }

 private:
  FieldPath Index(std::size_t index) const;
  void Append(std::string_view text);

  static constexpr std::size_t kInlineSize = 120;
  std::size_t size_ = 0;
  char inline_[kInlineSize] = {};
  std::string long_;  // Holds the whole path once it outgrows `inline_`.
};

// One cause of an Invalid error.
struct FieldError {
  enum class Type {
    kRequired,
    kInvalid,
    kTypeInvalid,
    kNotSupported,
    kDuplicate,
    kForbidden,
    kNotFound,
    kTooLong,
    kTooMany,
    kInternal,
  };

  Type type;
  std::string field;
  std::string message;  // `Invalid value: -1: must be greater than or equal to 0`.

  std::string_view reason() const;  // "FieldValueInvalid".
  std::string ToString() const;     // "spec.replicas: " and the message.
  bool operator==(const FieldError&) const = default;
};

// Collects what is wrong with an object. Long values are shortened in messages.
class FieldErrors {
 public:
  // Later errors are dropped, so that a small object cannot ask for a huge reply.
  static constexpr std::size_t kMaxSize = 1000;

  void Required(const FieldPath& path, std::string_view detail = {});
  void Invalid(const FieldPath& path, const Value& value, std::string_view detail);
  void TypeInvalid(const FieldPath& path, const Value& value, std::string_view detail);
  void NotSupported(const FieldPath& path, const Value& value,
                    std::span<const std::string_view> supported);
  void Duplicate(const FieldPath& path, const Value& value);
  void Forbidden(const FieldPath& path, std::string_view detail);
  void NotFound(const FieldPath& path, const Value& value);
  void TooLong(const FieldPath& path, std::size_t max_bytes);
  void TooMany(const FieldPath& path, std::size_t count, std::size_t max_count);
  void Add(FieldError error);

  bool empty() const { return errors_.empty(); }
  std::size_t size() const { return errors_.size(); }
  std::vector<FieldError>::const_iterator begin() const { return errors_.begin(); }
  std::vector<FieldError>::const_iterator end() const { return errors_.end(); }

 private:
  // `value` is null for the types whose message shows none.
  void Report(FieldError::Type type, const FieldPath& path, const Value* value,
              std::string_view detail);

  std::vector<FieldError> errors_;
};

}  // namespace keelson
