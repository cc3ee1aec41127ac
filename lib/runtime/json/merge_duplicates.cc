// SPDX-License-Identifier: Apache-2.0
#include "runtime/json/merge_duplicates.h"

#include <iterator>
#include <utility>
#include <vector>

#include "base/json_stream.h"
#include "base/members.h"
#include "keelson/base/status_macros.h"

namespace keelson::runtime {
namespace {

using Members = std::vector<Value::Map::Member>;

Value::Map MergeMembers(Members members) {
  SortMembers(members);
  Members merged;
  Members pending;  // Of the latest run of objects under one key.
  for (auto member = members.begin(); member != members.end(); ++member) {
    const auto next = std::next(member);
    const bool last = next == members.end() || next->first != member->first;
    if (!member->second.is_map()) {
      pending.clear();
    } else if (!last || !pending.empty()) {
      std::ranges::move(member->second.mutable_map().TakeMembers(), std::back_inserter(pending));
      if (last) member->second = MergeMembers(std::exchange(pending, {}));
    }
    if (last) merged.push_back(std::move(*member));
  }
  return Value::Map(std::move(merged));
}

class MergingBuilder final : public JsonHandler {
 public:
  bool Null() override { return Add({}); }
  bool Bool(bool value) override { return Add(value); }
  bool Number(std::string_view text) override { return Add(ParseJsonNumber(text)); }
  bool String(std::string_view text) override { return Add(text); }
  bool StartMap() override { return StartArray(); }
  bool Key(std::string_view key) override {
    open_.back().members.emplace_back(key, Value());
    return true;
  }
  bool EndMap() override { return Add(MergeMembers(Close().members)); }
  bool StartArray() override {
    open_.emplace_back();
    return true;
  }
  bool EndArray() override { return Add(Close().items); }

  Value Take() { return std::move(open_.front().items.front()); }

 private:
  // An object once it has a key, and until then an array.
  struct Container {
    Members members;
    Value::Array items;
  };

  bool Add(Value value) {
    Container& container = open_.back();
    if (container.members.empty()) {
      container.items.push_back(std::move(value));
    } else {
      container.members.back().second = std::move(value);
    }
    return true;
  }

  Container Close() {
    Container closed = std::move(open_.back());
    open_.pop_back();
    return closed;
  }

  std::vector<Container> open_ = std::vector<Container>(1);
};

}  // namespace

absl::StatusOr<Value> ParseJsonMergingDuplicates(std::string_view text) {
  MergingBuilder builder;
  KEELSON_RETURN_IF_ERROR(ReadJson(text, builder));
  return builder.Take();
}

}  // namespace keelson::runtime
