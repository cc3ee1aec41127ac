// SPDX-License-Identifier: Apache-2.0
#include <iterator>
#include <utility>

#include "base/json_stream.h"
#include "base/members.h"
#include "keelson/base/status_macros.h"

namespace keelson {

bool ValueBuilder::Null() {
  values_.emplace_back();
  return true;
}

bool ValueBuilder::Bool(bool value) {
  values_.emplace_back(value);
  return true;
}

bool ValueBuilder::Number(std::string_view text) {
  values_.push_back(ParseJsonNumber(text));
  return true;
}

bool ValueBuilder::String(std::string_view text) {
  values_.emplace_back(text);
  return true;
}

bool ValueBuilder::StartMap() {
  open_.push_back({true, values_.size(), keys_.size()});
  return true;
}

bool ValueBuilder::Key(std::string_view key) {
  keys_.emplace_back(key);
  return true;
}

bool ValueBuilder::EndMap() {
  const Open map = open_.back();
  const std::size_t size = keys_.size() - map.first_key;
  std::vector<Value::Map::Member> members;
  members.reserve(size);
  for (std::size_t i = 0; i < size; ++i) {
    members.emplace_back(std::move(keys_[map.first_key + i]),
                         std::move(values_[map.first_value + i]));
  }
  ReportDuplicates(members, options_, [this] { return PathOfInnermost(); });
  open_.pop_back();
  keys_.resize(map.first_key);
  values_.resize(map.first_value);
  values_.emplace_back(Value::Map(std::move(members)));
  return true;
}

bool ValueBuilder::StartArray() {
  open_.push_back({false, values_.size(), keys_.size()});
  return true;
}

bool ValueBuilder::EndArray() {
  const auto first = values_.begin() + static_cast<std::ptrdiff_t>(open_.back().first_value);
  Value::Array items(std::make_move_iterator(first), std::make_move_iterator(values_.end()));
  open_.pop_back();
  values_.erase(first, values_.end());
  values_.emplace_back(std::move(items));
  return true;
}

Value ValueBuilder::Take() {
  Value value = std::move(values_.back());
  values_.pop_back();
  return value;
}

std::vector<Value> ValueBuilder::TakeAll() { return std::exchange(values_, {}); }

std::string ValueBuilder::PathOfInnermost() const {
  std::string path;
  for (std::size_t i = 1; i < open_.size(); ++i) {
    if (open_[i - 1].is_map) {
      AppendPathKey(path, keys_[open_[i].first_key - 1]);
    } else {
      AppendPathIndex(path, open_[i].first_value - open_[i - 1].first_value);
    }
  }
  return path;
}

absl::StatusOr<Value> ParseJson(std::string_view text, const ParseOptions& options) {
  ValueBuilder builder(options);
  KEELSON_RETURN_IF_ERROR(ReadJson(text, builder));
  return builder.Take();
}

}  // namespace keelson
