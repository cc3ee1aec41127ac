// SPDX-License-Identifier: Apache-2.0
#include "keelson/meta/selector.h"

#include <random>
#include <tuple>

#include "keelson/meta/errors.h"
#include "support/check.h"

namespace keelson::test {
namespace {

ValueLookup LookupIn(const StringMap& values) {
  return [&values](std::string_view key) -> std::optional<std::string_view> {
    const auto found = values.find(std::string(key));
    if (found == values.end()) return std::nullopt;
    return found->second;
  };
}

TEST_CASE("label selectors parse the whole grammar, match, and print canonically") {
  StringMap labels;
  labels["app"] = "web";
  labels["rank"] = "10";
  labels["empty"] = "";
  const std::tuple<const char*, const char*, bool> cases[] = {
      {" ", "", true},
      {"rank , app == web", "app=web,rank", true},
      {"app!=web", "app!=web", false},
      {"x.io/other!=web", "x.io/other!=web", true},
      {"empty=,app", "app,empty=", true},
      {"other=", "other=", false},
      {"app in (web, db,web)", "app in (db,web)", true},
      {"app notin(web,db)", "app notin (db,web)", false},
      {"empty in ()", "empty=", true},
      {"empty in (a,,b)", "empty in (,a,b)", true},
      {"! app", "!app", false},
      {"!notin", "!notin", true},
      {"in in (in)", "in=in", false},
      {"rank>9,rank<11", "rank>9,rank<11", true},
      {"rank>10", "rank>10", false},
      {"app<1", "app<1", false},
      {"other<1", "other<1", false},
  };
  for (const auto& [text, canonical, matches] : cases) {
    CAPTURE(text);
    const LabelSelector selector = Ok(LabelSelector::Parse(text));
    CHECK(selector.ToString() == canonical);
    CHECK(selector.Matches(labels) == matches);
    CHECK(selector.Matches(LookupIn(labels)) == matches);
  }
}

TEST_CASE("label selectors that kube-apiserver refuses are refused") {
  for (const char* text :
       {"a in (a b)", "a in a", "a in (a", "!a=b", "a,", "a,,b", ",a", "a b", "!", "a>b", "a>-1",
        "a>", "a>=1", "a=b=c", "a=(b)", "-a", "a=-", "a/b/c"}) {
    CAPTURE(text);
    CHECK(IsBadRequest(LabelSelector::Parse(text).status()));
  }
}

TEST_CASE("a selector message becomes a selector, or names its bad field") {
  meta::v1::LabelSelector message;
  (*message.mutable_match_labels())["z"] = "1";
  meta::v1::LabelSelectorRequirement& expression = *message.add_match_expressions();
  expression.set_key("a");
  expression.set_operator_("DoesNotExist");
  CHECK(Ok(LabelSelector::From(message)).ToString() == "!a,z=1");
  expression.set_operator_("NotIn");
  CHECK(MessageOf(LabelSelector::From(message)).find("matchExpressions[0].values") !=
        std::string::npos);
  expression.add_values("y");
  expression.add_values("x");
  CHECK(Ok(LabelSelector::From(message)).ToString() == "a notin (x,y),z=1");
}

TEST_CASE("field selectors match, with an absent field as empty") {
  StringMap fields;
  fields["a"] = R"(x,y=\)";
  const FieldSelector selector = Ok(FieldSelector::Parse(R"(a==x\,y\=\\,,b=,c!=z,=,)"));
  CHECK(selector.ToString() == R"(a=x\,y\=\\,b=,c!=z)");
  CHECK(selector.RequiredValue("a") == fields["a"]);
  CHECK_FALSE(selector.RequiredValue("c").has_value());
  CHECK(selector.Matches(LookupIn(fields)));
  fields["c"] = "z";
  CHECK_FALSE(selector.Matches(LookupIn(fields)));
  for (const char* text : {"a", " ", "a==b=c", "a=b\\c", "a=b\\", "a!==b"}) {
    CAPTURE(text);
    CHECK(IsBadRequest(FieldSelector::Parse(text).status()));
  }
}

TEST_CASE("random selectors mean the same after printing and parsing") {
  const char* const pieces[] = {
      "a", "b", "1", "2", ",", "=", "!=", "!", ">", " in (", ")", " notin (", "\\,", "a=1"};
  std::mt19937_64 random(6);
  int parsed = 0;
  for (int i = 0; i < 5000; ++i) {
    std::string text;
    for (auto count = random() % 6; count > 0; --count)
      text += pieces[random() % std::size(pieces)];
    StringMap values;
    values[pieces[random() % 4]] = pieces[random() % 4];
    CAPTURE(text);
    const auto check = [&]<typename Selector>(const absl::StatusOr<Selector>& selector) {
      if (!selector.ok()) return;
      ++parsed;
      const Selector again = Ok(Selector::Parse(selector->ToString()));
      REQUIRE(again.ToString() == selector->ToString());
      REQUIRE(again.Matches(LookupIn(values)) == selector->Matches(LookupIn(values)));
    };
    check(LabelSelector::Parse(text));
    check(FieldSelector::Parse(text));
  }
  CHECK(parsed > 2000);
}

}  // namespace
}  // namespace keelson::test
