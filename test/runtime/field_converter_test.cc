// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/field_converter.h"

#include "keelson/base/yaml.h"
#include "keelson/meta/errors.h"
#include "runtime/lamp.pb.h"
#include "runtime/widgets.h"

namespace keelson::test {
namespace {

using example::Lamp;
using example::OldLamp;

template <typename T>
T LampOf(std::string_view yaml) {
  T lamp;
  REQUIRE_OK(FromValue(Ok(ParseYaml(yaml)), lamp));
  return lamp;
}

FieldConverter LampConverter() {
  FieldConverter::Builder builder;
  builder.Add<OldLamp, Lamp>({{"colour", "shade.color"}});
  builder.AddHook<OldLamp::Bulb, Lamp::Bulb>({"watts"}, [](const auto& from, auto& to, auto& site) {
    if (from.watts() < 0) site.errors().Invalid(site.path() / "watts", from.watts(), "negative");
    if (from.has_watts()) to.set_watts(from.watts());
  });
  builder.AddHook<Lamp::Bulb, OldLamp::Bulb>({"watts"}, [](const auto& from, auto& to, auto& site) {
    to.set_watts(static_cast<int>(from.watts()));
    if (to.watts() != from.watts()) site.Lose(site.path() / "watts");
  });
  return Ok(builder.Build());
}

TEST_CASE("fields convert by name, by a rename or by a hook, and the rest are reported") {
  const std::string shared = "bulbs: [{name: a, watts: 5}], angles: [0.5, 1]";
  std::vector<std::string> lost;
  Lamp lamp;
  REQUIRE_OK(LampConverter()(
      LampOf<OldLamp>("{colour: red, height: 0, spares: {s: {name: b, filament: f}}, " + shared +
                      "}"),
      lamp, &lost));
  CHECK(ToValue(lamp) ==
        Ok(ParseYaml("{shade: {color: red}, spares: {s: {name: b}}, " + shared + "}")));

  OldLamp old;
  REQUIRE_OK(LampConverter()(
      LampOf<Lamp>("{shade: {color: red, cloth: silk}, bulbs: [{watts: 1.5}]}"), old, &lost));
  CHECK(ToJson(old) == R"({"colour":"red","bulbs":[{"watts":1}]})");
  CHECK(lost == std::vector<std::string>{"spares[s].filament", "bulbs[0].watts", "shade.cloth"});
}

TEST_CASE("a conversion's error names the field in the source") {
  Lamp lamp;
  CHECK(MessageOf(LampConverter()(LampOf<OldLamp>("bulbs: [{}, {watts: -1}]"), lamp)) ==
        "error: Lamp \"\" is invalid: bulbs[1].watts: Invalid value: -1: negative");
  CHECK(ReasonOf(LampConverter()(Widget(), lamp)) == Reason::kInternalError);
}

TEST_CASE("a converter is not built from a wrong name, or from types that do not match") {
  CHECK(
      MessageOf(FieldConverter::Builder().Add<OldLamp, Lamp>({{"bulbs.name", "shade"}}).Build()) ==
      "error: example.OldLamp has no field \"bulbs.name\"");
  CHECK(MessageOf(FieldConverter::Builder().Add<OldLamp, Lamp>().Build()) ==
        "error: example.OldLamp.Bulb.watts and example.Lamp.Bulb.watts differ in type: leave the "
        "first to a hook");
}

TEST_CASE("a converter serves as a Scheme's conversion") {
  const FieldConverter converter =
      Ok(FieldConverter::Builder().Add<OldWidget, Widget>({{"width", "spec.size"}}).Build());
  const Scheme scheme = Ok(Scheme::Builder().AddConversion<Widget, OldWidget>(converter).Build());
  const Object old = Ok(
      scheme.Convert(WidgetOf("{metadata: {name: a}, spec: {size: 4}}"), KindOf<OldWidget>().gvk));
  CHECK(old.metadata().name() == "a");
  CHECK(old.As<OldWidget>().width() == 4);
}

TEST_CASE("a file can ask that keys be read in any case, but for those of maps") {
  CHECK(ToJson(LampOf<Lamp>("{SPARES: {Big: {Name: a}}}")) == R"({"spares":{"Big":{"name":"a"}}})");
  Lamp lamp;
  CHECK(MessageOf(FromValue(Ok(ParseYaml("{Angles: [1], angles: [2]}")), lamp)) ==
        "error: angles: given twice, in two spellings");
  CHECK_FALSE(WidgetOf("{Spec: {size: 1}}").As<Widget>().has_spec());
}

}  // namespace
}  // namespace keelson::test
