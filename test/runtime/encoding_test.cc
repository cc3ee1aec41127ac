// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/encoding.h"

#include <string>
#include <vector>

#include "keelson/base/json.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/v1/envelope.pb.h"
#include "runtime/widgets.h"
#include "support/round_trip.h"

namespace keelson::test {
namespace {

absl::StatusOr<Object> DecodeWidget(std::string_view json, DecodeReport* report = nullptr) {
  return Decode(json, Format::kJson, KindOf<Widget>(), report);
}

std::string Enveloped(const std::string& message) {
  meta::v1::Unknown envelope;
  envelope.set_raw(message);
  return std::string("k8s\0", 4) + envelope.SerializeAsString();
}

absl::StatusOr<Object> DecodeBareWidget(const std::string& message) {
  return Decode(Enveloped(message), Format::kProtobuf, KindOf<Widget>());
}

TEST_CASE("a user's own type and an Unstructured survive every format") {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    CheckRoundTrip(KindOf<Widget>(), seed);
    CheckRoundTrip(GadgetKind(), seed);
  }
}

TEST_CASE("random objects follow their seed and their options") {
  CHECK(Equal(RandomObject<Widget>(7), RandomObject<Widget>(7)));
  CHECK_FALSE(Equal(RandomObject<Widget>(7), RandomObject<Widget>(8)));
  CHECK(RandomObject<Widget>(7, {.density = 0}).ByteSizeLong() == 0);
  CHECK(RandomObject<Widget>(7, {.density = 1}).has_spec());
}

TEST_CASE("every scalar type keeps its extreme values") {
  const std::string scalars =
      R"({"aDouble":1e-7,"aFloat":0.1,"anInt64":-9223372036854775808,"aUint32":4294967295,)"
      R"("aUint64":18446744073709551615,"aSint32":-2147483648,"aSint64":-5,"aFixed32":4294967295,)"
      R"("aFixed64":7,"anSfixed32":-1,"anSfixed64":-2,"aBool":false,"someBytes":"/wA=",)"
      R"("packed":[-1,2],"colors":["Blue","Red"]})";
  const Widget widget = Ok(DecodeWidget(R"({"scalars":)" + scalars + "}")).As<Widget>();
  CHECK(widget.scalars().a_uint64() == UINT64_MAX);
  CHECK(widget.scalars().a_sint32() == INT32_MIN);
  CHECK(widget.scalars().a_float() == 0.1F);
  CHECK(widget.scalars().some_bytes() == std::string("\xff\0", 2));
  CHECK(widget.scalars().colors(0) == example::WidgetSpec::Blue);
  CHECK(ToJson(widget.scalars()) == scalars);
}

TEST_CASE("JSON is read as Kubernetes reads it") {
  const auto [given, written] = GENERATE(table<std::string, std::string>({
      {R"({"size":null,"parts":null,"extra":null})", "{}"},
      {R"({"parts":[null]})", R"({"parts":[{"name":""}]})"},
      {R"({"counts":{"b":null,"a":1}})", R"({"counts":{"a":1,"b":0}})"},
      {R"({"Size":1})", "{}"},
      {R"({"limits":{"a":0.5,"b":"1.5Gi","c":null}})",
       R"({"limits":{"a":"500m","b":"1536Mi","c":"0"}})"},
      {R"({"timeout":"90s"})", R"({"timeout":"1m30s"})"},
      {R"({"extra":{ "z": [1.50, "<"], "a": null }})",
       R"({"extra":{"z":[1.50,"\u003c"],"a":null}})"},
      {R"({"main":{"name":""}})", "{}"},
      {R"({"size":1,"size":2})", R"({"size":2})"},
      {R"({"size":1,"size":null})", "{}"},
      {R"({"parts":[{"name":"a"}],"parts":[{"name":"b"}]})", R"({"parts":[{"name":"b"}]})"},
      {R"({"counts":{"a":1,"b":1},"counts":{"b":2}})", R"({"counts":{"a":1,"b":2}})"},
      {R"({"main":{"name":"a"},"main":{"inner":{}}})",
       R"({"main":{"name":"a","inner":{"name":""}}})"},
  }));
  CHECK(ToJson(Ok(DecodeWidget(R"({"spec":)" + given + "}")).As<Widget>().spec()) == written);
}

TEST_CASE("a decoding error is a BadRequest that names the field or the line") {
  const auto [json, cause] = GENERATE(table<std::string, std::string>({
      {R"({"spec":{"size":"1"}})", "spec.size: cannot unmarshal string into int32"},
      {R"({"spec":{"size":1.0}})", "spec.size: cannot unmarshal number 1.0 into int32"},
      {R"({"spec":{"size":2147483648}})", "spec.size: cannot unmarshal number 2147483648"},
      {R"({"spec":{"parts":[{},{"name":1}]}})", "spec.parts[1].name: cannot unmarshal number"},
      {R"({"spec":{"parts":{}}})", "spec.parts: cannot unmarshal object into a list"},
      {R"({"spec":{"spares":{"a":[]}}})", "spec.spares.a: cannot unmarshal array into Part"},
      {R"({"spec":{"limits":{"cpu":"1x"}}})", "spec.limits.cpu: "},
      {R"({"spec":{"color":"red"}})", R"(spec.color: "red" is not one of Red, Blue)"},
      {R"({"scalars":{"aUint32":-1}})", "scalars.aUint32: cannot unmarshal number -1"},
      {R"({"scalars":{"aFloat":1e39}})", "scalars.aFloat: cannot unmarshal number 1e39"},
      {R"({"scalars":{"someBytes":"YQ"}})", "scalars.someBytes: illegal base64"},
      {R"({"scalars":{"someBytes":"Y Q="}})", "scalars.someBytes: illegal base64"},
      {R"({"metadata":{"creationTimestamp":"today"}})", "metadata.creationTimestamp: "},
      {R"({"kind":1})", "kind: cannot unmarshal number"},
      {"[]", "cannot unmarshal array"},
      {"null", "cannot unmarshal null"},
      {"{\n\"spec\":}", "line 2"},
      {"{} {}", "line 1"},
      {R"({"unknown":)" + std::string(300, '['), "nested deeper"},
  }));
  const absl::Status status = DecodeWidget(json).status();
  CHECK(IsBadRequest(status));
  INFO(MessageOf(status));
  CHECK(MessageOf(status).find(cause) != std::string::npos);
}

TEST_CASE("the report lists unknown and duplicate fields, in JSON and in YAML") {
  const Format format = GENERATE(Format::kJson, Format::kYaml);
  DecodeReport report;
  REQUIRE_OK(Decode(R"({"spec":{"counts":{"a":1,"a":2},"parts":[{"nme":{"x":[1]}}]},"top":1})",
                    format, KindOf<Widget>(), &report));
  CHECK(report.unknown_fields == std::vector<std::string>{"spec.parts[0].nme", "top"});
  CHECK(report.duplicate_fields == std::vector<std::string>{"spec.counts.a"});
}

TEST_CASE("the deepest JSON that is accepted can be stored as protobuf and read back") {
  std::string json = R"({"spec":{"main":)";
  for (int depth = 3; depth < kMaxNestingDepth; ++depth) json += R"({"inner":)";
  json += "{" + std::string(kMaxNestingDepth, '}');
  const Object deep = Ok(DecodeWidget(json));
  const std::string stored = Ok(Encode(deep, Format::kProtobuf));
  CHECK(Equal(Ok(Decode(stored, Format::kProtobuf, KindOf<Widget>())), deep));
}

TEST_CASE("a field with no unset state encodes the same when unset and when zero") {
  Widget zero;
  zero.mutable_metadata()->set_name("");
  zero.mutable_metadata()->set_generation(0);
  zero.mutable_metadata()->mutable_creation_timestamp();
  for (const Format format : {Format::kJson, Format::kYaml, Format::kProtobuf}) {
    CHECK(Ok(Encode(zero, format)) == Ok(Encode(Widget(), format)));
  }
  CHECK(ToJson(zero) == R"({"kind":"Widget","apiVersion":"example.com/v1","metadata":{}})");
}

TEST_CASE("protobuf is written as Go writes it") {
  using std::string_literals::operator""s;
  meta::v1::PartialObjectMetadata object;
  (*object.mutable_metadata()->mutable_labels())["b"] = "";
  (*object.mutable_metadata()->mutable_labels())["a"] = "1";
  CHECK(Ok(Encode(object, Format::kProtobuf)) ==
        "k8s\0\n\x27\n\016meta.k8s.io/v1\x12\x15PartialObjectMetadata\x12\x21\n\x1f"
        "\n\0\x12\0\x1a\0\x22\0\x2a\0\x32\0\x38\0\x42\0"
        "Z\6\n\1a\x12\1"
        "1Z\5\n\1b\x12\0\x1a\0\x22\0"s);
}

TEST_CASE("the Unix epoch is a time, and an offset becomes UTC") {
  const Object widget = WidgetOf("metadata: {creationTimestamp: '1970-01-01T01:00:00.5+01:00'}");
  const Object stored =
      Ok(Decode(Ok(Encode(widget, Format::kProtobuf)), Format::kProtobuf, KindOf<Widget>()));
  CHECK(ToJson(stored.metadata()) == R"({"creationTimestamp":"1970-01-01T00:00:00Z"})");
}

TEST_CASE("an optional time that is zero is written as null, which is read as unset") {
  const Format format = GENERATE(Format::kJson, Format::kYaml, Format::kProtobuf);
  const std::string null_time = R"({"deletionTimestamp":null})";
  const Object widget = WidgetOf("metadata: {deletionTimestamp: '0001-01-01T00:00:00Z'}");
  CHECK(ToJson(widget.metadata()) == null_time);
  const Object again = Ok(Decode(Ok(Encode(widget, format)), format, KindOf<Widget>()));
  CHECK(ToJson(again.metadata()) == (format == Format::kProtobuf ? null_time : "{}"));
}

TEST_CASE("protobuf keeps the fields that the type does not know") {
  const std::string unknown = "\xa2\x06\x05newer";
  const std::string bytes = Ok(Encode(Ok(DecodeBareWidget(unknown)), Format::kProtobuf));
  CHECK(bytes.find(unknown) != std::string::npos);
}

TEST_CASE("protobuf input is checked, and its quantities made canonical") {
  Widget widget;
  meta::v1::Quantity& cpu = (*widget.mutable_spec()->mutable_limits())["cpu"];
  cpu.set_text("1000m");
  const Object decoded = Ok(DecodeBareWidget(widget.SerializeAsString()));
  CHECK(decoded.As<Widget>().spec().limits().at("cpu").text() == "1");

  cpu.set_text("lots");
  CHECK(MessageOf(DecodeBareWidget(widget.SerializeAsString()))
            .starts_with("error: protobuf: spec.limits: "));
  CHECK(MessageOf(DecodeBareWidget("\x0a\x02\x08\x01")) ==
        "error: protobuf: metadata.name: wrong wire type 0");
  CHECK(MessageOf(DecodeBareWidget("\x0a\x02\x0a\x09")) ==
        "error: protobuf: metadata: malformed or cut short");
  CHECK(IsBadRequest(Decode("{}", Format::kProtobuf, KindOf<Widget>()).status()));

  example::Part* part = widget.mutable_spec()->mutable_main();
  for (int depth = 0; depth < 1000; ++depth) part = part->mutable_inner();
  widget.mutable_spec()->clear_limits();
  CHECK(
      MessageOf(DecodeBareWidget(widget.SerializeAsString())).ends_with("deeper than 768 levels"));
}

TEST_CASE("damaged protobuf is refused, or gives an object whose JSON is well-formed") {
  const std::string bytes = Ok(Encode(RandomObject<Widget>(1, {.density = 1}), Format::kProtobuf));
  int refused = 0;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string damaged = bytes;
    damaged[at] = static_cast<char>(damaged[at] ^ (1 << at % 7));
    const absl::StatusOr<Object> object = Decode(damaged, Format::kProtobuf, KindOf<Widget>());
    refused += IsBadRequest(object.status()) ? 1 : 0;
    if (object.ok()) REQUIRE_OK(ParseJson(Ok(Encode(*object, Format::kJson))));
  }
  CHECK(refused > 0);
}

TEST_CASE("embedded bytes cannot break the JSON around them") {
  example::WidgetSpec spec;
  spec.mutable_extra()->set_raw("{\n  \"a\": 1\n}");
  CHECK(ToJson(spec) == R"({"extra":{"a":1}})");
  spec.mutable_extra()->set_raw("{}},");
  CHECK(ToJson(spec) == R"({"extra":"e319LA=="})");
  CHECK(ToValue(spec)["extra"] == "e319LA==");
}

TEST_CASE("an Unstructured has sorted keys, exact integers and checked metadata") {
  DecodeReport report;
  const Object gadget = Ok(Decode(
      R"({"z":9007199254740993,"metadata":{"name":"a","labels":{"k":"v"},"odd":1},"data":null})",
      Format::kJson, GadgetKind(), &report));
  CHECK(Ok(Encode(gadget, Format::kJson)) ==
        R"({"apiVersion":"example.com/v1","data":null,"kind":"Gadget",)"
        R"("metadata":{"labels":{"k":"v"},"name":"a"},"z":9007199254740993})");
  CHECK(report.unknown_fields == std::vector<std::string>{"metadata.odd"});
  CHECK(ReasonOf(Encode(gadget, Format::kProtobuf).status()) == Reason::kNotAcceptable);
  CHECK(MessageOf(Decode(R"({"metadata":{"name":1}})", Format::kJson, GadgetKind())) ==
        "error: metadata.name: cannot unmarshal number into string");
}

TEST_CASE("PeekKind sees only the top level, and stops once it knows") {
  const auto peek = [](std::string_view json) { return PeekKind(json, Format::kJson); };
  CHECK(Ok(peek(R"({"a":{"kind":"No"},"b":"\"}", "\u006bind" : "K","apiVersion":"g/v", !)")) ==
        GroupVersionKind{"g", "v", "K"});
  CHECK(Ok(peek(R"({"kind":null})")) == GroupVersionKind{});
  CHECK(IsBadRequest(peek(R"({"kind":1})").status()));
  CHECK(IsBadRequest(peek(R"({"kind":"K")").status()));
}

TEST_CASE("an Object is a value, and FromValue replaces what a message held") {
  const Object original = WidgetOf("metadata: {name: a}");
  Object copy = original;
  copy.mutable_metadata()->set_name("b");
  CHECK(original.metadata().name() == "a");
  CHECK(copy.TryAs<OldWidget>() == nullptr);
  CHECK(Object(meta::v1::Status()).mutable_metadata() == nullptr);
  REQUIRE_OK(FromValue(Value::Map{{"spec", Value::Map{{"size", 2.0}}}}, copy.As<Widget>()));
  CHECK(copy.As<Widget>().spec().size() == 2);
  CHECK(copy.metadata().name().empty());
}

TEST_CASE("a zero that protobuf spells for an unset field leaves it unset, unless it replaces") {
  using namespace std::string_literals;
  Widget named;
  named.mutable_metadata()->set_name("a");
  const Object read =
      Ok(Decode(Ok(Encode(named, Format::kProtobuf)), Format::kProtobuf, KindOf<Widget>()));
  CHECK_FALSE(read.metadata().has_generate_name());
  const std::string then_unnamed = named.SerializeAsString() + "\x0a\x02\x0a\x00"s;
  CHECK(Ok(DecodeBareWidget(then_unnamed)).metadata().name().empty());
}

}  // namespace
}  // namespace keelson::test
