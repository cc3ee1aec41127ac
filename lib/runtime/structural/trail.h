// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <string_view>

#include "keelson/meta/field_error.h"

namespace keelson::structural {

// Where a walk through a value is. A step costs nothing until its path is asked for, and must not
// outlive the one before it.
class Trail {
 public:
  explicit Trail(const FieldPath& root) : root_(&root) {}

  Trail Field(std::string_view name) const { return {this, Step::kField, name, 0}; }
  Trail Key(std::string_view key) const { return {this, Step::kKey, key, 0}; }
  Trail Index(std::size_t index) const { return {this, Step::kIndex, {}, index}; }

  FieldPath Path() const {
    if (parent_ == nullptr) return *root_;
    const FieldPath above = parent_->Path();
    if (step_ == Step::kIndex) return above / index_;
    return step_ == Step::kKey ? above.Key(name_) : above / name_;
  }

 private:
  enum class Step { kField, kKey, kIndex };

  Trail(const Trail* parent, Step step, std::string_view name, std::size_t index)
      : parent_(parent), step_(step), name_(name), index_(index) {}

  const FieldPath* root_ = nullptr;
  const Trail* parent_ = nullptr;
  Step step_ = Step::kField;
  std::string_view name_;
  std::size_t index_ = 0;
};

}  // namespace keelson::structural
