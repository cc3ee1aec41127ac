// SPDX-License-Identifier: Apache-2.0
#include "keelson/rules/field.h"

#include <string>
#include <vector>

#include "keelson/rules/address.h"
#include "keelson/rules/choice.h"
#include "keelson/rules/name_set.h"
#include "support/catch.h"

namespace keelson::rules {
namespace {

using Lines = std::vector<std::string>;

Lines LinesOf(const FieldErrors& errors) {
  Lines lines;
  for (const FieldError& error : errors) lines.push_back(error.ToString());
  return lines;
}

TEST_CASE("a rule that holds says so, and one that does not reports at its field's path") {
  FieldErrors errors;
  const Field ports = Field(errors) / "spec" / "ports";

  CHECK((ports / 0 / "port").PortNumber(80));
  CHECK_FALSE((ports / 1 / "port").PortNumber(0));
  CHECK_FALSE(ports.Key("web").Present(""));
  CHECK(LinesOf(errors) ==
        Lines{"spec.ports[1].port: Invalid value: 0: must be between 1 and 65535, inclusive",
              "spec.ports[web]: Required value"});
}

TEST_CASE("each item of a list is judged at its own index") {
  List<std::string> names;
  for (const char* name : {"a", "b", "a"}) names.Add(name);
  FieldErrors errors;
  absl::flat_hash_set<std::string> seen;

  (Field(errors) / "names").Each(names, [&](const std::string& name, const Field& item) {
    item.Unique(name, seen);
  });
  CHECK(LinesOf(errors) == Lines{R"(names[2]: Duplicate value: "a")"});
}

TEST_CASE("a choice takes the first member that is set, and needs one") {
  FieldErrors errors;
  const Field source = Field(errors) / "source";
  Choice choice(source, "source type");

  CHECK_FALSE(choice.Take(false, "file"));
  choice.Require();
  CHECK(choice.Take(true, "url"));
  CHECK_FALSE(choice.Take(true, "text"));
  choice.Require();
  CHECK(LinesOf(errors) ==
        Lines{"source: Required value: must specify a source type",
              "source.text: Forbidden: may not specify more than 1 source type"});
}

TEST_CASE("only the older address fields take leading zeros") {
  FieldErrors errors;
  CHECK(ValidateAddress("10.0.0.01", Field(errors) / "older").has_value());
  CHECK(errors.empty());

  ValidateCanonicalAddress("10.0.0.01", Field(errors) / "newer");
  REQUIRE(errors.size() == 1);
  CHECK(errors.begin()->field == "newer");
}

TEST_CASE("a set of names keeps them all, however many") {
  std::vector<std::string> names;
  for (int i = 0; i < 40; ++i) names.push_back(std::to_string(i));
  NameSet set;

  for (const std::string& name : names) CHECK(set.Insert(name));
  for (const std::string& name : names) CHECK_FALSE(set.Insert(name));
  CHECK_FALSE(set.Contains("40"));
}

}  // namespace
}  // namespace keelson::rules
