// SPDX-License-Identifier: Apache-2.0
#include "keelson/base/value.h"

#include <algorithm>
#include <map>
#include <random>

#include "keelson/base/json.h"
#include "support/check.h"

namespace keelson::test {
namespace {

TEST_CASE("reading a missing member or the wrong type gives a zero value and adds nothing") {
  Value pod = Value::Map{{"spec", Value::Map{{"priority", 7}}}};
  CHECK(pod["spec"]["priority"].as_int() == 7);
  CHECK(pod["spec"]["priority"].as_double() == 7.0);
  CHECK(pod["spec"]["priority"].as_string().empty());
  CHECK(pod["status"]["phase"].is_null());
  CHECK(pod["spec"].as_array().empty());
  CHECK(pod.Find("status") == nullptr);
  CHECK(ToJson(pod) == R"({"spec":{"priority":7}})");
}

TEST_CASE("Ensure builds the way to a member, and Erase removes one") {
  Value pod = "not a map";
  pod.Ensure("spec").Ensure("nodeName") = "n1";
  pod.Ensure("kind") = "Pod";
  CHECK(ToJson(pod) == R"({"kind":"Pod","spec":{"nodeName":"n1"}})");
  CHECK(pod.mutable_map().Erase("spec"));
  CHECK_FALSE(pod.mutable_map().Erase("spec"));
  CHECK(pod.mutable_map().TakeMembers().size() == 1);
  CHECK(ToJson(pod) == "{}");
}

TEST_CASE("a map of any size sorts its keys and keeps the last value of each") {
  std::mt19937_64 random(1);
  for (int size = 0; size < 60; ++size) {
    std::vector<Value::Map::Member> members;
    std::map<std::string, int> model;
    for (int i = 0; i < size; ++i) {
      members.emplace_back(std::to_string(random() % 20), i);
      model[members.back().first] = i;
    }
    const Value::Map map(members);
    CHECK(std::ranges::equal(map, model, [](const auto& a, const auto& b) {
      return a.first == b.first && a.second.as_int() == b.second;
    }));
  }
}

TEST_CASE("a value can be assigned a part of itself") {
  Value value = Ok(ParseJson(R"({"a":{"b":["a string too long to be stored inline"]}})"));
  value = value["a"];
  value = std::move(value.Ensure("b"));
  CHECK(ToJson(value) == R"(["a string too long to be stored inline"])");
}

TEST_CASE("numbers compare by exact value") {
  CHECK(Value(1) == Value(1.0));
  CHECK(Value(1) != Value(true));
  CHECK(Value(1) != Value("1"));
  CHECK(Value(9007199254740993) != Value(9007199254740992.0));
  CHECK(Value(INT64_MAX) != Value(0x1p63));
  CHECK(Value(INT64_MIN) == Value(-0x1p63));
}

}  // namespace
}  // namespace keelson::test
