// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/declared.h"

#include <string>

#include "keelson/base/yaml.h"
#include "keelson/runtime/encoding.h"
#include "runtime/kettle.pb.h"
#include "support/check.h"

namespace keelson::test {
namespace {

example::Kettle KettleOf(const std::string& yaml) {
  example::Kettle kettle;
  REQUIRE_OK(FromValue(Ok(ParseYaml(yaml)), kettle));
  return kettle;
}

// "Invalid litres; Required spout.name".
std::string Faults(const std::string& yaml, const example::Kettle* old = nullptr,
                   ObjectPart part = ObjectPart::kAll) {
  FieldErrors errors;
  ValidateDeclared(KettleOf(yaml), old, part, errors);
  std::string text;
  for (const FieldError& error : errors) {
    if (!text.empty()) text += "; ";
    text.append(error.reason().substr(std::string_view("FieldValue").size())).append(" ");
    text += error.field;
  }
  return text;
}

TEST_CASE("a declared default fills an unset field, in every message that is there") {
  const std::pair<std::string, std::string> rows[] = {
      {"{}", "{litres: 1, metal: tin}"},
      {"{litres: 0, metal: ''}", "{litres: 0, metal: tin}"},
      {"{metal: steel, spout: {}}", "{litres: 1, metal: steel, spout: {width: 2}}"},
      {"spares: [{width: 9}, {}]", "{litres: 1, metal: tin, spares: [{width: 9}, {width: 2}]}"},
      {"inner: {}", "{litres: 1, metal: tin, inner: {litres: 1, metal: tin}}"},
  };
  for (const auto& [given, expected] : rows) {
    CAPTURE(given);
    example::Kettle kettle = KettleOf(given);
    ApplyDeclaredDefaults(kettle);
    CHECK(ToValue(kettle) == Ok(ParseYaml(expected)));
  }
}

TEST_CASE("a declared check names the field that breaks it") {
  const std::pair<std::string, std::string> rows[] = {
      {"{}", ""},
      {"{litres: 5, metal: steel, spout: {name: a}, hosts: [a.b], tags: {a: b}}", ""},
      {"litres: 6", "Invalid litres"},
      {"{litres: -1, metal: gold}", "Invalid litres; NotSupported metal"},
      {"spout: {name: ''}", "Required spout.name"},
      {"spares: [{name: a}, {name: A}]", "Invalid spares[1].name"},
      {"hosts: [a, _]", "Invalid hosts[1]"},
      {"tags: {a: '!'}", "Invalid tags"},
      {"cups: {matchLabels: {a: '!'}}", "Invalid cups.matchLabels"},
      {"inner: {inner: {litres: 6}}", "Invalid inner.inner.litres"},
  };
  for (const auto& [given, expected] : rows) {
    CAPTURE(given);
    CHECK(Faults(given) == expected);
  }
}

TEST_CASE("an immutable field is set at creation and then neither changed nor removed") {
  const example::Kettle old = KettleOf("serial: a");
  CHECK(Faults("serial: b").empty());
  CHECK(Faults("{serial: a, litres: 2}", &old).empty());
  CHECK(Faults("serial: b", &old) == "Invalid serial");
  CHECK(Faults("{}", &old) == "Invalid serial");
}

TEST_CASE("the status and the rest can be checked apart") {
  const std::string both = "{litres: 6, status: {boils: -1}}";
  CHECK(Faults(both) == "Invalid litres; Invalid status.boils");
  CHECK(Faults(both, nullptr, ObjectPart::kAllButStatus) == "Invalid litres");
  CHECK(Faults(both, nullptr, ObjectPart::kStatus) == "Invalid status.boils");
}

}  // namespace
}  // namespace keelson::test
