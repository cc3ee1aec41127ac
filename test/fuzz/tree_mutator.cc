// SPDX-License-Identifier: Apache-2.0
#include "fuzz/tree_mutator.h"

#include <cstdint>
#include <iterator>
#include <random>
#include <utility>
#include <vector>

namespace keelson::fuzz {
namespace {

void CollectNodes(Value& value, std::vector<Value*>& nodes) {
  nodes.push_back(&value);
  if (value.is_array()) {
    for (Value& item : value.mutable_array()) CollectNodes(item, nodes);
  } else if (value.is_map()) {
    for (auto& member : value.mutable_map()) CollectNodes(member.second, nodes);
  }
}

}  // namespace

void MutateTree(Value& tree, const Texts& words, unsigned seed,
                const std::function<void(std::string&)>& edit) {
  static const Value::Array odd_values = {nullptr,
                                          true,
                                          false,
                                          0,
                                          1,
                                          -1,
                                          65536,
                                          INT32_MAX,
                                          1LL << 31,
                                          INT64_MAX,
                                          INT64_MIN,
                                          0.5,
                                          1e300,
                                          "",
                                          Value::Map(),
                                          Value::Array(),
                                          Value::Array{Value::Map()}};
  std::minstd_rand random(seed);
  const auto pick = [&](const auto& items) -> auto& { return items[random() % items.size()]; };
  std::vector<Value*> nodes;
  CollectNodes(tree, nodes);
  Value& node = *pick(nodes);
  const unsigned source = random() % 3;
  Value other = source == 0 ? *pick(nodes) : source == 1 ? pick(odd_values) : Value(pick(words));

  const unsigned change = random() % 5;
  if (change == 0) {
    node = std::move(other);
  } else if (node.is_string()) {
    std::string text = node.as_string();
    edit(text);
    node = std::move(text);
  } else if (!node.as_array().empty()) {
    Value::Array& items = node.mutable_array();
    Value copy = pick(items);
    const auto place = items.begin() + random() % items.size();
    if (change == 1) {
      items.erase(place);
    } else {
      items.insert(place, change == 2 ? std::move(other) : std::move(copy));
    }
  } else if (!node.as_map().empty() && change <= 2) {
    auto [key, value] = *std::next(node.as_map().begin(), random() % node.as_map().size());
    node.mutable_map().Erase(key);
    if (change == 1) return;
    edit(key);
    node.Ensure(key) = std::move(value);
  } else if (node.is_map()) {
    node.Ensure(pick(words)) = std::move(other);
  } else {
    node = pick(odd_values);
  }
}

}  // namespace keelson::fuzz
