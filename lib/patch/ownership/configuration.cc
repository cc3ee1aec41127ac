// SPDX-License-Identifier: Apache-2.0
#include "patch/ownership/configuration.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/strings.h"
#include "patch/ownership/fields_v1.h"

namespace keelson::ownership {
namespace {

// The rest of a path and what is wrong at its end, such as ".b: expected string, got integer".
using Fault = std::optional<std::string>;

Fault FindFault(const Shape& shape, const Value& value);

// Empty if `value` is of the schema's type.
std::string_view ExpectedType(const Schema& schema, const Value& value) {
  const bool is_scalar = !value.is_map() && !value.is_array();
  switch (schema.type) {
    case Schema::Type::kObject:
      return value.is_map() ? "" : "map";
    case Schema::Type::kArray:
      return value.is_array() ? "" : "list";
    case Schema::Type::kString:
      return value.is_string() ? "" : "string";
    case Schema::Type::kInteger:
    case Schema::Type::kNumber:
      return value.is_number() ? "" : "numeric (int or float)";
    case Schema::Type::kBoolean:
      return value.is_bool() ? "" : "boolean";
    case Schema::Type::kAny:
      break;
  }
  return is_scalar || schema.format.empty() ? "" : "any scalar";
}

Fault FindFaultInItems(const Shape& shape, const Value::Array& items) {
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (Fault fault = FindFault(shape.Item(), items[i])) return Cat("[", i, "]", *fault);
  }
  if (!shape.by_item()) return std::nullopt;
  const std::vector<ListItem> index = IndexItems(shape, items);
  for (std::size_t i = 0; i < index.size(); ++i) {
    const Step step{shape.item_type(), index[i].text};
    if (index[i].value->is_null())
      return Cat(": element ", index[i].position, ": associative list may not have a null element");
    if (step == Step{'k', "{}"}) {
      return Cat(": element ", index[i].position,
                 ": associative list with keys has an element that omits all key fields");
    }
    if (i > 0 && index[i - 1].text == step.text) {
      return Cat(": duplicate entries for key ", Abbreviate(Describe(step)));
    }
  }
  return std::nullopt;
}

Fault FindFault(const Shape& shape, const Value& value) {
  if (shape.is_unknown()) return ": field not declared in schema";
  if (shape.schema() == nullptr || value.is_null()) return std::nullopt;
  if (const std::string_view expected = ExpectedType(*shape.schema(), value); !expected.empty()) {
    return Cat(": expected ", expected, ", got ", TypeName(value.type()));
  }
  for (const auto& [name, member] : value.as_map()) {
    if (Fault fault = FindFault(shape.Member(name), member)) {
      return Cat(".", Abbreviate(name), *fault);
    }
  }
  return FindFaultInItems(shape, value.as_array());
}

// Adds what is beneath `value`, and returns whether it is a leaf itself.
bool CollectFields(const Shape& shape, const Value& value, Place ignored, FieldSet::Builder& out) {
  if (shape.by_item() && value.is_array()) {
    for (const Value& item : value.as_array()) {
      const std::size_t opened = out.Open();
      CollectFields(shape.Item(), item, {}, out);
      out.Close(opened, {shape.item_type(), shape.ItemText(item)}, kMember);
    }
    return false;
  }
  if (!shape.by_member() || value.as_map().empty()) return true;
  for (const auto& [name, member] : value.as_map()) {
    const Place skip = ignored.Find({'f', name});
    if ((skip.marks() & kSubtree) != 0) continue;
    const Shape inner = shape.Member(name);
    const std::size_t opened = out.Open();
    const bool owned = CollectFields(inner, member, skip, out) || !inner.is_declared();
    out.Close(opened, {'f', name}, owned && skip.marks() == 0 ? kMember : 0);
  }
  return false;
}

void MergeMembers(const Shape& shape, Value::Map& live, const Value::Map& wanted) {
  std::vector<Value::Map::Member> added;
  for (const auto& [name, member] : wanted) {
    if (Value* existing = live.Find(name)) {
      MergeInto(shape.Member(name), *existing, member);
    } else {
      added.emplace_back(name, member);
    }
  }
  if (added.empty()) return;
  for (Value::Map::Member& member : live.TakeMembers()) added.push_back(std::move(member));
  live = Value::Map(std::move(added));
}

void MergeItems(const Shape& shape, Value::Array& live, const Value::Array& wanted) {
  const std::size_t nowhere = live.size();
  // Each wanted item's place in the live list. One that is there twice is replaced, not merged.
  std::vector<std::size_t> places(wanted.size(), nowhere);
  std::vector<bool> is_wanted(live.size());
  const std::vector<ListItem> index = IndexItems(shape, live);
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const auto same =
        std::ranges::equal_range(index, shape.ItemText(wanted[i]), {}, &ListItem::text);
    for (const ListItem& item : same) is_wanted[item.position] = true;
    if (!same.empty()) places[i] = same.front().position;
    if (same.size() > 1) live[places[i]] = nullptr;
  }

  Value::Array merged;
  std::size_t cursor = 0;
  const auto keep_others_before = [&](std::size_t end) {
    for (; cursor < end; ++cursor) {
      if (!is_wanted[cursor]) merged.push_back(std::move(live[cursor]));
    }
  };
  std::size_t next_shared = 0;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    next_shared = std::max(next_shared, i);
    while (next_shared < wanted.size() && places[next_shared] == nowhere) ++next_shared;
    const bool ahead = next_shared < wanted.size() && places[next_shared] >= cursor;
    keep_others_before(ahead ? places[next_shared] : nowhere);
    merged.push_back(places[i] == nowhere ? Value() : std::move(live[places[i]]));
    MergeInto(shape.Item(), merged.back(), wanted[i]);
  }
  keep_others_before(nowhere);
  live = std::move(merged);
}

class Pruner {
 public:
  explicit Pruner(const FieldSet& dropped) : kept_(dropped.node_count()) {}

  void Keep(const Shape& shape, Place dropped, Place owned) {
    for (std::size_t i = 0; i < owned.size(); ++i) {
      const Place match = dropped.Find(owned[i].step());
      if (!match) continue;
      const Shape inner = shape.After(match.step());
      if (Holds(inner, owned[i])) kept_[match.id()] = true;
      Keep(inner, match, owned[i]);
    }
  }

  // Returns whether `value` is to be removed as a whole.
  bool Sweep(const Shape& shape, Value& value, Place dropped) {
    if (!dropped) return false;
    if (Holds(shape, dropped) && !kept_[dropped.id()]) return true;
    if (shape.by_member() && !value.as_map().empty()) {
      std::vector<Value::Map::Member> left;
      for (Value::Map::Member& member : value.mutable_map().TakeMembers()) {
        if (Sweep(shape.Member(member.first), member.second, dropped.Find({'f', member.first}))) {
          continue;
        }
        left.push_back(std::move(member));
      }
      // As in Kubernetes, what has been emptied is null.
      value = left.empty() ? Value() : Value::Map(std::move(left));
    } else if (shape.by_item() && !value.as_array().empty()) {
      Value::Array left;
      for (Value& item : value.mutable_array()) {
        const Place place = dropped.Find({shape.item_type(), shape.ItemText(item)});
        if (!Sweep(shape.Item(), item, place)) left.push_back(std::move(item));
      }
      value = left.empty() ? Value() : Value(std::move(left));
    }
    return false;
  }

 private:
  static bool Holds(const Shape& shape, Place place) {
    return place.marks() != 0 || shape.is_declared();
  }

  std::vector<bool> kept_;
};

}  // namespace

absl::Status CheckConfiguration(const Shape& shape, const Value& configuration) {
  const Fault fault = FindFault(shape, configuration);
  return fault ? absl::InvalidArgumentError(*fault) : absl::OkStatus();
}

FieldSet FieldsOf(const Shape& shape, const Value& configuration, const FieldSet& ignored) {
  FieldSet::Builder out;
  CollectFields(shape, configuration, ignored.root(), out);
  return out.Finish();
}

void MergeInto(const Shape& shape, Value& object, const Value& configuration) {
  const bool is_null = configuration.is_null();
  if (shape.by_member() && !object.as_map().empty() && (is_null || configuration.is_map())) {
    MergeMembers(shape, object.mutable_map(), configuration.as_map());
  } else if (shape.by_item() && !object.as_array().empty()) {
    MergeItems(shape, object.mutable_array(), configuration.as_array());
  } else {
    object = configuration;
  }
}

void Prune(const Shape& shape, Value& object, const FieldSet& dropped,
           std::span<const FieldSet* const> owned) {
  Pruner pruner(dropped);
  for (const FieldSet* set : owned) pruner.Keep(shape, dropped.root(), set->root());
  // No set has the name, yet the metadata never goes as a whole.
  pruner.Keep(shape, dropped.root(), FieldSet::OfPath("metadata").root());
  pruner.Sweep(shape, object, dropped.root());
}

}  // namespace keelson::ownership
