// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/codec.h"

#include "runtime/widgets.h"

namespace keelson::test {
namespace {

constexpr std::string_view kOldWidget =
    R"({"kind":"Widget","apiVersion":"example.com/v1beta1","metadata":{},"width":5})";
constexpr std::string_view kNewWidget =
    R"({"kind":"Widget","apiVersion":"example.com/v1","metadata":{},"spec":{"size":5}})";
constexpr std::string_view kGadget = R"({"kind":"Gadget","z":1.0,"apiVersion":"example.com/v1"})";

Codec V1Codec() { return Codec(WidgetScheme(), {.versions = {{"example.com", "v1"}}}); }

std::string ListOf(std::string_view first, std::string_view second) {
  return R"({"kind":"List","apiVersion":"v1","metadata":{},"items":[)" + std::string(first) + "," +
         std::string(second) + "]}";
}

TEST_CASE("a codec reads any version in any format, and writes its own version") {
  const Codec codec = V1Codec();
  const Format format = GENERATE(Format::kJson, Format::kYaml, Format::kProtobuf);
  const std::string bytes = Ok(Encode(Ok(codec.Decode(kOldWidget)), format));
  const Object old = Ok(codec.Decode(bytes));
  CHECK(old.As<OldWidget>().width() == 5);
  CHECK(Ok(codec.Encode(old, Format::kJson)) == kNewWidget);
  CHECK(Ok(codec.DecodeAs<Widget>(bytes)).spec().size() == 5);
}

TEST_CASE("defaults and unknown kinds come only on request") {
  const Codec lenient(WidgetScheme(), {.apply_defaults = true, .allow_unknown_kinds = true});
  CHECK(Ok(lenient.DecodeAs<Widget>("{metadata: {name: a}}")).spec().size() == 3);
  CHECK_FALSE(Ok(V1Codec().DecodeAs<Widget>("{metadata: {name: a}}")).has_spec());
  CHECK(Ok(lenient.Decode(kGadget)).As<Unstructured>()["z"] == 1);
  CHECK(MessageOf(V1Codec().Decode(kGadget)) ==
        R"(error: no kind "Gadget" is registered for version "example.com/v1")");
  CHECK(MessageOf(lenient.Decode("{}")) == "error: Object 'Kind' is missing");
  CHECK(MessageOf(lenient.DecodeAs<Widget>(kGadget)).starts_with("error: no conversion"));
}

TEST_CASE("YAML that starts out like JSON is read once, as YAML") {
  DecodeReport report;
  REQUIRE_OK(V1Codec().Decode(
      R"({"kind":"Widget","apiVersion":"example.com/v1","odd":1, spec: {}})", &report));
  CHECK(report.unknown_fields == std::vector<std::string>{"odd"});
}

TEST_CASE("a manifest yields the items of its lists, and an error says where it is") {
  const Codec codec = V1Codec();
  const std::string manifest =
      std::string(kOldWidget) + ListOf(kNewWidget, ListOf("null", kOldWidget)) +
      R"({"kind":"WidgetList","apiVersion":"example.com/v1","items":[{"spec":{"size":9}}]})";
  const std::vector<Object> objects = Ok(codec.DecodeManifest(manifest));
  REQUIRE(objects.size() == 4);
  CHECK(objects[2].As<OldWidget>().width() == 5);
  CHECK(objects[3].As<Widget>().spec().size() == 9);

  const std::string list = ListOf(kOldWidget, kNewWidget);
  CHECK(Ok(codec.DecodeDocuments(list)).size() == 1);
  CHECK(Ok(codec.DecodeManifest(Ok(Encode(Ok(codec.Decode(list)), Format::kProtobuf)))).size() ==
        2);
  CHECK(MessageOf(codec.DecodeManifest(list + ListOf("null", kGadget)))
            .starts_with("error: document 2: items[1]: no kind"));
}

TEST_CASE("a manifest of JSON values back to back reads alike however it was saved") {
  const std::string widget =
      R"({"kind":"Widget","apiVersion":"example.com/v1","spec":{"note":"\ud83d\ude00"}})";
  const std::string text = widget + widget + "\r\n" + widget + "\r\n";
  std::string little = "\xff\xfe";
  std::string big = "\xfe\xff";
  for (const char c : text) {
    little += {c, '\0'};
    big += {'\0', c};
  }
  for (const std::string& form : {text, "\xef\xbb\xbf" + text, little, big}) {
    const std::vector<Object> objects = Ok(V1Codec().DecodeManifest(form));
    REQUIRE(objects.size() == 3);
    for (const Object& object : objects) CHECK(object.As<Widget>().spec().note() == "\U0001F600");
  }
}

TEST_CASE("an embedded object has its own kind, in the codec's version") {
  const Codec codec = V1Codec();
  const meta::v1::RawExtension embedded = Ok(codec.Embed(Ok(codec.Decode(kOldWidget))));
  CHECK(embedded.raw() == kNewWidget);
  CHECK(Ok(codec.Extract(embedded)).As<Widget>().spec().size() == 5);

  CHECK(ToJson(Ok(codec.Embed(Object()))) == "null");
  CHECK(Ok(codec.Extract({})).empty());
  meta::v1::RawExtension unknown;
  unknown.set_raw(std::string(kGadget));
  CHECK_FALSE(codec.Extract(unknown).ok());
}

TEST_CASE("a List converts the items it knows, and writes the others back unchanged") {
  const Codec codec = V1Codec();
  CHECK(Ok(codec.Encode(Ok(codec.Decode(ListOf(kOldWidget, kGadget))), Format::kJson)) ==
        ListOf(kNewWidget, kGadget));
}

TEST_CASE("a codec for a version that is not registered writes no other in its place") {
  const Object widget = WidgetOf("{}");
  const auto written = [&](std::vector<GroupVersion> versions) {
    return MessageOf(Codec(WidgetScheme(), {std::move(versions)}).Encode(widget, Format::kJson));
  };
  CHECK(written({{"example.com", "v9"}}).ends_with(R"("example.com/v9" is not registered)"));
  CHECK(written({{"exmaple.com", "v1"}}).ends_with(R"("exmaple.com/v1" is not registered)"));
  CHECK(written({{"example.com", "v9"}, {"example.com", "v1beta1"}}) == "OK");
  CHECK(written({{"", "v1"}}) == "OK");
}

}  // namespace
}  // namespace keelson::test
