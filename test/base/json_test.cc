// SPDX-License-Identifier: Apache-2.0
#include "keelson/base/json.h"

#include "support/check.h"
#include "values.h"

namespace keelson::test {
namespace {

TEST_CASE("JSON reads and writes as it does in kube-apiserver") {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {R"( {"b": [true, null, {}], "a": []} )", R"({"a":[],"b":[true,null,{}]})"},
      {"[9223372036854775807,-9223372036854775808]", "[9223372036854775807,-9223372036854775808]"},
      {"[1.0,1e3,-0,-0.0,0.1,-12.5]", "[1,1000,0,0,0.1,-12.5]"},
      {"[9223372036854775808,1e20,1e21]", "[9223372036854776000,100000000000000000000,1e+21]"},
      {"[0.000001,1e-7,1e-999,5e-324]", "[0.000001,1e-7,0,5e-324]"},
      {"123456789012345678901234", "1.2345678901234569e+23"},
      {"0.00000000000000000000000000001e-2147483639", "0"},
      {R"("<>&\u2028\b\f\u0000\u001f\/é")", R"("\u003c\u003e\u0026\u2028\b\f\u0000\u001f/é")"},
      {"\"a\xff-\xe2\x82-\xed\xa0\x80\"", "\"a\ufffd-\ufffd\ufffd-\ufffd\ufffd\ufffd\""},
      {R"(["\ud800x","\udc00","\uD800\u0041"])", "[\"\ufffdx\",\"\ufffd\",\"\ufffdA\"]"},
      {R"("\ud800\ud83d\ude00")", "\"\ufffd😀\""},
      {R"("\\ud800")", R"("\\ud800")"},
  };
  for (const auto& [text, written] : cases) {
    CAPTURE(text);
    CHECK(ToJson(Ok(ParseJson(text))) == written);
  }
}

TEST_CASE("only a whole number that fits 64 bits is an integer") {
  CHECK(Ok(ParseJson("-0")).is_int());
  for (const char* text : {"1.0", "1e3", "9223372036854775808"}) {
    CHECK(TypeName(Ok(ParseJson(text)).type()) == "number");
  }
}

TEST_CASE("malformed JSON is refused with its line and column") {
  const std::pair<std::string, std::string> cases[] = {
      {"", "line 1, column 1: unexpected end"},
      {"{\"a\":\"\\n\",\n \"b\" 1}", "line 2, column 6: missing a colon"},
      {"[1,", "line 1, column 4: unexpected end"},
      {"{} x", "line 1, column 4: more text follows"},
      {std::string("{}\0x", 4), "line 1, column 3: more text follows"},
      {"1,2", "line 1, column 2"},
      {"[1,]", "line 1, column 4"},
      {"{\"a\":1,}", "line 1, column 8"},
      {"[1}", "line 1, column 3"},
      {"01", "line 1, column 2"},
      {"NaN", "line 1, column 1"},
      {"\"a\tb\"", "line 1"},
      {"\xEF\xBB\xBF{}", "line 1, column 1"},
      {"[1e999]", "line 1, column 2"},
      {"[9e308]", "the number is too large"},
      {Repeat("[", 1 << 20), "nested deeper than 256 levels"},
  };
  for (const auto& [text, problem] : cases) {
    CAPTURE(text.substr(0, 40), problem);
    const absl::Status status = ParseJson(text).status();
    CAPTURE(MessageOf(status));
    CHECK(absl::IsInvalidArgument(status));
    CHECK(MessageOf(status).find(problem) != std::string::npos);
  }
}

TEST_CASE("JSON may nest up to the limit and no further") {
  const std::string deepest = Repeat("[", kMaxNestingDepth) + Repeat("]", kMaxNestingDepth);
  CHECK(ToJson(Ok(ParseJson(deepest))) == deepest);
  CHECK_FALSE(ParseJson("[" + deepest + "]").ok());
}

TEST_CASE("a repeated JSON key keeps its last value and is reported by path") {
  std::vector<std::string> duplicates;
  const Value value = Ok(ParseJson(R"({"k":0,"a":[0,{"x":1,"b":{"c":1,"c":2,"c":3}}],"k":1})",
                                   {.duplicates = &duplicates}));
  CHECK(ToJson(value) == R"({"a":[0,{"b":{"c":3},"x":1}],"k":1})");
  CHECK(duplicates == std::vector<std::string>{"a[1].b.c", "k"});

  duplicates.clear();
  CHECK_OK(ParseJson("[" + Repeat(R"({"a":1,"a":2},)", 500) + "0]", {.duplicates = &duplicates}));
  CHECK(duplicates.size() == 100);
}

TEST_CASE("what JSON cannot hold is written as valid JSON all the same") {
  CHECK(ToJson(Value::Array{"a\xff", HUGE_VAL}) == R"(["a\ufffd",null])");
}

TEST_CASE("indented JSON has one member to a line") {
  CHECK(ToJson(Ok(ParseJson(R"({"a":[1,{}],"b":[]})")), 2) ==
        "{\n  \"a\": [\n    1,\n    {}\n  ],\n  \"b\": []\n}");
}

TEST_CASE("random values survive JSON, and no cut-off map is accepted") {
  std::mt19937_64 random(2);
  for (int i = 0; i < 2000; ++i) {
    const Value value = RandomValue(random);
    const std::string text = ToJson(value, i % 3);
    REQUIRE(Ok(ParseJson(text)) == value);
    if (value.is_map()) REQUIRE_FALSE(ParseJson(text.substr(0, random() % text.size())).ok());
  }
}

}  // namespace
}  // namespace keelson::test
