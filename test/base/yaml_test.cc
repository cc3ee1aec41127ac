// SPDX-License-Identifier: Apache-2.0
#include "keelson/base/yaml.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "support/check.h"
#include "values.h"

namespace keelson::test {
namespace {

// As a JSON array.
std::string Documents(std::string_view text) { return ToJson(Ok(ParseYamlDocuments(text))); }

std::string Utf16File(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : u"\ufeff" + std::u16string(text)) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit & 0xFF);
    bytes += static_cast<char>(big_endian ? unit & 0xFF : unit >> 8);
  }
  return bytes;
}

TEST_CASE("YAML scalars, keys and tags read as they do in Kubernetes") {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"[0644, 0o644, 0x1F, 0b11, 1_000, 089, 1e3, .5]", "[420,420,31,3,1000,89,1000,0.5]"},
      {"[0O7, -0x1F, +1, -0b11, 1., +.5, 1_0.5, .5_0, 0_8]", "[7,-31,1,-3,1,0.5,10.5,0.5,8]"},
      {"[._5, _1, 1e999, 0x, 0x1p3, 1e, -., --1, -inf]",
       R"(["._5","_1","1e999","0x","0x1p3","1e","-.","--1","-inf"])"},
      {"[-9223372036854775808, 9223372036854775808, 18446744073709551616]",
       "[-9223372036854775808,9223372036854776000,18446744073709552000]"},
      {"[1:30, 2001-01-02, 2001-01-02T03:04:05Z, =, ~, Null]",
       R"(["1:30","2001-01-02","2001-01-02T03:04:05Z","=",null,null])"},
      {R"([y, Y, yes, On, n, NO, off, tRue, "yes"])",
       R"([true,true,true,true,false,false,false,"tRue","yes"])"},
      {"{on: 1, 80: 2}", R"({"80":2,"true":1})"},
      {"data: {k: y}", R"({"data":{"k":true}})"},
      {"{1.5: a, 1e3: b, 0x10: c, 3.14159265358979: d, .inf: e, 1e6: f}",
       R"({".inf":"e","1.5":"a","1000":"b","16":"c","1e+06":"f","3.1415927":"d"})"},
      {R"([!!str 1, !!int "1", !!float 1, !!bool "yes", !!null "", !!binary aGk=, !foo 1, ! 1])",
       R"(["1",1,1,true,null,"hi","1","1"])"},
      {"a:\nb: |\n  1\nc: '1'", R"({"a":null,"b":"1\n","c":"1"})"},
      {"[&k a, {*k : 1}]", R"(["a",{"a":1}])"},
      {"[&a 1, *a, &a 2, *a]", "[1,1,2,2]"},
      {"# nothing", "null"},
      {R"(["a\'b", "a\\'b", 'a\''b', 'a\', a\'b])", R"(["a'b","a\\'b","a\\'b","a\\","a\\'b"])"},
      {"[host:, b, {c: d:}, {e:}, f:]", R"(["host:","b",{"c":"d:"},{"e:":null},"f:"])"},
      {R"({"a":, 'b:,': ":]", c: [{"d":}]})", R"({"a":null,"b:,":":]","c":[{"d":null}]})"},
      {"a:,b: | # :}\n  [[:space:]] \\'", R"({"a:,b":"[[:space:]] \\'"})"},
  };
  for (const auto& [yaml, json] : cases) {
    CAPTURE(yaml);
    CHECK(ToJson(Ok(ParseYaml(yaml))) == json);
  }
  CHECK(Ok(ParseYaml("replicas: 2.0"))["replicas"].is_int());
}

TEST_CASE("aliases and merge keys expand, and a later merge overwrites an earlier key") {
  const std::pair<std::string, std::string_view> cases[] = {
      {"*b", R"({"p":1,"q":2})"},
      {"{<<: *b, q: 3}", R"({"p":1,"q":3})"},
      {"{<<: [{p: 9}, *b]}", R"({"p":9,"q":2})"},
      {"{q: 3, <<: *b}", R"({"p":1,"q":2})"},
      {"{!!merge <<: {<<: *b, r: 3}}", R"({"p":1,"q":2,"r":3})"},
      {"{'<<': 1}", R"({"\u003c\u003c":1})"},
  };
  for (const auto& [yaml, json] : cases) {
    CAPTURE(yaml);
    CHECK(ToJson(Ok(ParseYaml("base: &b {p: 1, q: 2}\nuse: " + yaml))["use"]) == json);
  }
}

TEST_CASE("only real documents are yielded, however the file was saved") {
  const std::string file =
      "# top\n--- # note\na: |\n  x\n  ---\n---\n# only a comment\n---\n\n---\nb: 1\n---\n";
  const std::string windows = absl::StrReplaceAll(file, {{"\n", "\r\n"}});
  const std::u16string wide(windows.begin(), windows.end());
  for (const std::string& text :
       {file, "\xEF\xBB\xBF" + windows, Utf16File(wide, false), Utf16File(wide, true)}) {
    CHECK(Documents(text) == R"([{"a":"x\n---\n"},{"b":1}])");
  }
  CHECK(Documents("") == "[]");
  CHECK(MessageOf(ParseYaml(file)) == "error: expected one document but found 2");
}

TEST_CASE("YAML in flow style, and so most JSON, reads in any encoding") {
  CHECK(Documents("{a: 1}") == R"([{"a":1}])");
  CHECK(Documents("\xEF\xBB\xBF{\r\n\t\"a\":\"\\/\"\r\n}\r\n") == R"([{"a":"/"}])");
  CHECK(Documents(Utf16File(u"{\"a\":\"é😀\"}", false)) == R"([{"a":"é😀"}])");
  CHECK(Documents("{\"a\": yes} # why\n---\n{\"b\": 2}") == R"([{"a":true},{"b":2}])");
}

TEST_CASE("what only Kubernetes' parser takes is taken in UTF-16 too, and no other text changes") {
  // The bytes of the third item spell ":," in UTF-8, and across characters in UTF-16.
  const std::u16string text = u"[\"a\\'b\", host:, \u2C3A\u3A41\u2C00\u4E00\u3A00\u2C00]";
  for (const bool big_endian : {false, true}) {
    CHECK(Documents(Utf16File(text, big_endian)) ==
          "[[\"a'b\",\"host:\",\"\u2C3A\u3A41\u2C00\u4E00\u3A00\u2C00\"]]");
  }
}

TEST_CASE("a file of JSON values reads in any encoding, and none with a broken character") {
  const auto read = [](const std::string& bytes) { return ToJson(Ok(ParseJsonDocuments(bytes))); };
  const std::string file = "{\"a\":\"\\ud83d\\ude00\"}{}\r\n\t[]";
  const std::u16string wide(file.begin(), file.end());
  for (const std::string& bytes :
       {file, "\xEF\xBB\xBF" + file, Utf16File(wide, false), Utf16File(wide, true)}) {
    CHECK(read(bytes) == R"([{"a":"😀"},{},[]])");
  }
  CHECK(read("").size() == 2);
  for (const std::string& bytes :
       {std::string(R"({"a": "\udce9"})"), std::string("[\"caf\xe9\"]"), std::string("{} \0 {}", 7),
        Utf16File(std::u16string{u'"', 0xD800, u'"'}, true),
        Utf16File(std::u16string{u'"', 0xDC00, u'"'}, true)}) {
    CAPTURE(bytes);
    CHECK(absl::IsInvalidArgument(ParseJsonDocuments(bytes).status()));
  }
}

TEST_CASE("a repeated YAML key keeps its last value and is reported once") {
  for (const char* text : {"a:\n- {}\n- b: 1\n  b: 2\n", R"({"a": [{}, {"b": 1, "b": 2}]} # c)"}) {
    std::vector<std::string> duplicates;
    CHECK(ToJson(Ok(ParseYaml(text, {.duplicates = &duplicates}))) == R"({"a":[{},{"b":2}]})");
    CHECK(duplicates == std::vector<std::string>{"a[1].b"});
  }
}

// Anchors a0 to a`count`, where each `body` has "@" for an alias of the one before.
std::string AnchorChain(int count, const std::string& body) {
  std::string text = "- &a0 {k: v}\n";
  for (int i = 1; i <= count; ++i) {
    absl::StrAppend(&text, "- &a", i, " ",
                    absl::StrReplaceAll(body, {{"@", absl::StrCat("*a", i - 1)}}), "\n");
  }
  return text;
}

std::string TagDirectives(int count) {
  std::string text;
  for (int i = 0; i < count; ++i) absl::StrAppend(&text, "%TAG !a", i, "! b\n");
  return text;
}

TEST_CASE("bad or costly YAML is refused with its line and the cause") {
  const std::pair<std::string, std::string> cases[] = {
      {"a: 1\n b: 2", "YAML at line 2: mapping values are not allowed"},
      {"a: 1\n---\nb: [1\nc: 2", "YAML at line 4"},
      {R"({"a": "\udce9"})", "line 1: found invalid Unicode character escape"},
      {"a: !!binary 6Q==", "line 1: a !!binary value is not UTF-8"},
      {"a: 1\nb: \xff", "line 2: invalid leading UTF-8 octet"},
      {"{\"a\":\n\"caf\xe9\"}", "line 2: invalid trailing UTF-8 octet"},
      {"{\"a\": 1}\n{\"b\": 2]", "YAML at line 2"},
      {"{a: 1]", "YAML at line 1"},
      {"a: 1\nb: .inf", "line 2: .inf is not a number"},
      {"~: a", "a key must be"},
      {"[a]: b", "a key must be"},
      {"!!int a", "\"a\" is not a valid !!int"},
      {"!!binary '@'", "not base64"},
      {"<<: 1", "a merge needs a map"},
      {"[&l [{a: 1}], {<<: *l}]", "a merge needs a map"},
      {"&a [*a]", "anchor \"a\" contains itself"},
      {"&a 1\n---\n*a", "line 3: unknown anchor \"a\""},
      {Utf16File(u"a\nb", false) + "c", "line 2: incomplete UTF-16"},
      {Utf16File(std::u16string{u'a', 0xD800, u'b'}, true), "expected low surrogate"},
      {Repeat("[", 1 << 20), "nested deeper than 256"},
      {Repeat("- ", 1 << 19), "nested deeper than 256"},
      {AnchorChain(300, "[@]"), "nested deeper than 256"},
      {AnchorChain(300, "{<<: @}"), "nested deeper than 256"},
      {AnchorChain(30, "[@, @, @, @]"), "aliases expand to more than 16 MiB"},
      {AnchorChain(30, "{<<: [@, @, @, @]}"), "aliases expand to more than 16 MiB"},
      {"- &a " + std::string(1 << 16, 'x') + Repeat("\n- *a", 300), "aliases expand"},
      {TagDirectives(200) + "---\na", "more than 100 %TAG directives"},
      {Repeat("%TAG !a! b\n", 2) + "---\na", "duplicate %TAG directive"},
      {"!" + std::string(300, 't') + " a", "a tag is longer than 256 bytes"},
  };
  for (const auto& [text, problem] : cases) {
    const absl::Status status = ParseYamlDocuments(text).status();
    CAPTURE(problem, MessageOf(status));
    CHECK(absl::IsInvalidArgument(status));
    CHECK(MessageOf(status).find(problem) != std::string::npos);
  }
}

TEST_CASE("YAML may nest up to the limit") {
  const std::string deepest = Repeat("[", kMaxNestingDepth) + "1" + Repeat("]", kMaxNestingDepth);
  CHECK(ToJson(Ok(ParseYaml(Repeat("- ", kMaxNestingDepth) + "1"))) == deepest);
}

TEST_CASE("a string that could read as something else is written in quotes") {
  for (const std::string text : {"y", "no", "on", "0644", "0o7", "1e3", "1_000", "1:30",
                                 "2001-01-02", "2001-01-02T03:04:05Z", "null", "~", "", "<<"}) {
    CHECK(ToYaml(text) == "\"" + text + "\"\n");
  }
  for (const std::string text : {"10.0.0.1", "250m", "1Gi", "nginx:1.25", "--flag=a b", "é"}) {
    CHECK(ToYaml(text) == text + "\n");
  }
}

TEST_CASE("YAML is written in the block style of kubectl") {
  const std::string text =
      "data:\n  script: |\n    one\n    two\nempty: {}\nitems:\n- name: a\n  ports:\n  - 80\n"
      "- null\nnone: []\nz: |+\n  kept\n\n";
  CHECK(ToYaml(Ok(ParseYaml(text))) == text);
}

TEST_CASE("random values survive YAML") {
  std::mt19937_64 random(3);
  for (int i = 0; i < 5000; ++i) {
    const Value value = RandomValue(random);
    const std::string text = ToYaml(value);
    CAPTURE(text);
    REQUIRE(Ok(ParseYaml(text)) == value);
  }
}

}  // namespace
}  // namespace keelson::test
