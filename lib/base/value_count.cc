// SPDX-License-Identifier: Apache-2.0
#include "base/value_count.h"

#include "base/json_stream.h"

namespace keelson {
namespace {

class ValueCounter final : public JsonHandler {
 public:
  explicit ValueCounter(std::size_t most) : most_(most) {}

  std::size_t count() const { return count_; }

  bool Null() override { return Add(); }
  bool Bool(bool /*value*/) override { return Add(); }
  bool Number(std::string_view /*text*/) override { return Add(); }
  bool String(std::string_view /*text*/) override { return Add(); }
  bool StartMap() override { return Add(); }
  bool Key(std::string_view /*key*/) override { return true; }
  bool EndMap() override { return true; }
  bool StartArray() override { return Add(); }
  bool EndArray() override { return true; }

 private:
  bool Add() { return ++count_ <= most_; }

  const std::size_t most_;
  std::size_t count_ = 0;
};

}  // namespace

std::size_t CountValues(const Value& value) {
  std::size_t count = 1;
  if (value.is_array()) {
    for (const Value& item : value.as_array()) count += CountValues(item);
  } else if (value.is_map()) {
    for (const auto& [key, member] : value.as_map()) count += CountValues(member);
  }
  return count;
}

std::size_t CountJsonValues(std::string_view text, std::size_t most) {
  ValueCounter counter(most);
  ReadJsonSequence(text, counter).IgnoreError();
  return counter.count();
}

}  // namespace keelson
