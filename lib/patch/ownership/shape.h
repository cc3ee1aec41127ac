// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "keelson/base/value.h"
#include "keelson/runtime/kind.h"
#include "patch/ownership/field_set.h"

namespace keelson::ownership {

// How the value at one place in a kind is owned: whole, by its members, or by its items. Where the
// schema says nothing, maps are owned by member and lists whole.
class Shape {
 public:
  // Valid as long as `kind` is.
  explicit Shape(const Kind& kind);

  // Null where any value is allowed.
  const Schema* schema() const { return schema_; }
  bool by_member() const;
  bool by_item() const;

  // Whether the schema names this member, as opposed to allowing any, or not allowing it.
  bool is_declared() const { return origin_ == Origin::kDeclared; }
  bool is_unknown() const { return origin_ == Origin::kUnknown; }

  Shape Member(std::string_view name) const;
  Shape Item() const;
  // The shape at the end of a step of either sort.
  Shape After(Step step) const { return step.type == 'f' ? Member(step.text) : Item(); }

  // The step to an item of a list that is owned by item. A key that is left out or null takes its
  // default, or else is no part of the step.
  char item_type() const { return schema_->list_type == Schema::ListType::kMap ? 'k' : 'v'; }
  std::string ItemText(const Value& item) const;

 private:
  enum class Origin { kRoot, kDeclared, kAllowed, kUnknown };

  Shape(const Schema* schema, Origin origin, int depth);

  const Schema* schema_;
  Origin origin_;
  int depth_;
  bool atomic_;
};

struct ListItem {
  std::string text;
  std::size_t position;
  const Value* value;
};

// The items of a list that is owned by item, sorted by their steps' text and then by position.
std::vector<ListItem> IndexItems(const Shape& shape, const Value::Array& items);

}  // namespace keelson::ownership
