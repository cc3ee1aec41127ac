// SPDX-License-Identifier: Apache-2.0
#include "patch/ownership/shape.h"

#include <algorithm>
#include <tuple>

#include "base/json_stream.h"

namespace keelson::ownership {
namespace {

// Anything deeper is owned whole. FieldsV1 nests as the object does, from a few levels down, and
// the object must stay readable.
constexpr int kMaxOwnedDepth = kMaxNestingDepth - 16;

// JSON that a message embeds, such as a RawExtension, is atomic too.
bool IsAtomic(const Schema& schema) {
  return schema.atomic || (schema.type == Schema::Type::kAny && !schema.name.empty());
}

bool SaysNothing(const Schema& schema) {
  return schema.type == Schema::Type::kAny && schema.format.empty() && schema.properties.empty() &&
         schema.additional == nullptr;
}

const Value* DefaultOfKey(const Schema* item, const std::string& key) {
  if (item == nullptr) return nullptr;
  const auto found = item->properties.find(key);
  if (found == item->properties.end()) return nullptr;
  const Schema::Property& property = found->second;
  if (property.default_value) return &*property.default_value;
  // A message's required field reads as zero when it is left out, and validation then names it.
  if (item->name.empty() || !property.required || property.schema == nullptr) return nullptr;
  static const Value kEmptyText("");
  static const Value kZero(0);
  if (property.schema->type == Schema::Type::kString) return &kEmptyText;
  return property.schema->type == Schema::Type::kInteger ? &kZero : nullptr;
}

}  // namespace

Shape::Shape(const Kind& kind) : Shape(kind.schema.get(), Origin::kRoot, 0) { atomic_ = false; }

Shape::Shape(const Schema* schema, Origin origin, int depth)
    : schema_(schema != nullptr && SaysNothing(*schema) ? nullptr : schema),
      origin_(origin),
      depth_(depth),
      atomic_(depth >= kMaxOwnedDepth || (schema != nullptr && IsAtomic(*schema))) {}

bool Shape::by_member() const {
  if (atomic_) return false;
  return schema_ == nullptr || schema_->type == Schema::Type::kObject ||
         (schema_->type == Schema::Type::kAny && schema_->format.empty());
}

bool Shape::by_item() const {
  return !atomic_ && schema_ != nullptr && schema_->type == Schema::Type::kArray &&
         schema_->list_type != Schema::ListType::kAtomic;
}

Shape Shape::Member(std::string_view name) const {
  // Every kind has these, whatever its own schema says.
  if (origin_ == Origin::kRoot) {
    if (name == "metadata") return {&SchemaOf(*ObjectMeta::descriptor()), Origin::kDeclared, 1};
    if (name == "apiVersion" || name == "kind") return {nullptr, Origin::kDeclared, 1};
  }
  if (schema_ == nullptr) return {nullptr, Origin::kAllowed, depth_ + 1};
  if (const auto found = schema_->properties.find(name); found != schema_->properties.end()) {
    Shape member(found->second.schema, Origin::kDeclared, depth_ + 1);
    if (member.depth_ < kMaxOwnedDepth)
      member.atomic_ = found->second.atomic.value_or(member.atomic_);
    return member;
  }
  const bool open = schema_->additional != nullptr || schema_->properties.empty();
  return {schema_->additional, open ? Origin::kAllowed : Origin::kUnknown, depth_ + 1};
}

Shape Shape::Item() const {
  return {schema_ != nullptr ? schema_->items : nullptr, Origin::kAllowed, depth_ + 1};
}

std::string Shape::ItemText(const Value& item) const {
  if (item_type() == 'v') return ToJson(item);
  const std::vector<std::string>* keys = &schema_->list_map_keys;
  std::vector<std::string> sorted;
  if (!std::ranges::is_sorted(*keys)) {
    sorted = *keys;
    std::ranges::sort(sorted);
    keys = &sorted;
  }
  std::string text = "{";
  for (const std::string& key : *keys) {
    const Value* value = item.Find(key);
    if (value == nullptr || value->is_null()) value = DefaultOfKey(schema_->items, key);
    if (value == nullptr) continue;
    if (text.size() > 1) text += ',';
    AppendJsonString(text, key);
    text += ':';
    AppendJson(text, *value);
  }
  text += '}';
  return text;
}

std::vector<ListItem> IndexItems(const Shape& shape, const Value::Array& items) {
  std::vector<ListItem> index;
  index.reserve(items.size());
  for (const Value& item : items) index.push_back({shape.ItemText(item), index.size(), &item});
  std::sort(index.begin(), index.end(), [](const ListItem& a, const ListItem& b) {
    return std::tie(a.text, a.position) < std::tie(b.text, b.position);
  });
  return index;
}

}  // namespace keelson::ownership
