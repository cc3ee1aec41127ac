// SPDX-License-Identifier: Apache-2.0
//
// The ways to hide values from a count. test/limits has the plain cases, against a server.
#include "keelson/runtime/body_limits.h"

#include <string>

#include "google/protobuf/unknown_field_set.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/runtime/envelope.h"
#include "keelson/runtime/object.h"
#include "support/check.h"

namespace keelson::test {
namespace {

constexpr int kMostValues = 262'144;
constexpr int kMostItems = 65'536;
constexpr char kTooManyValues[] = "error: too many values: the limit is 262144";
constexpr char kTooManyItems[] = "error: too many objects in lists and maps: the limit is 65536";

std::string Times(int count, std::string_view text) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

std::string Within(std::initializer_list<int> innermost_first, std::string bytes) {
  for (const int number : innermost_first) {
    google::protobuf::UnknownFieldSet outer;
    outer.AddLengthDelimited(number, bytes);
    REQUIRE(outer.SerializeToString(&bytes));
  }
  return bytes;
}

std::string VerdictOnPod(const std::string& body, Format format, std::size_t max_bytes = 3 << 20) {
  const BodyLimits limits(max_bytes);
  absl::Status status = limits.CheckValues(body, format);
  if (status.ok()) status = limits.CheckItems(body, format, KindOf<core::v1::Pod>());
  return MessageOf(status);
}

std::string Enveloped(const std::string& message) {
  return std::string(kProtobufMagic) + Within({2}, message);
}

TEST_CASE("protobuf's packed numbers, unknown fields and embedded JSON count as values") {
  const auto verdicts = [](int count) {
    std::string all;
    for (const std::string& message :
         {Within({4, 14, 2}, Times(count, "\x01")),  // spec.securityContext.supplementalGroups
          Times(count, "\x78\x01"), "\x7b" + Times(count, "\x78\x01") + "\x7c",
          Within({1, 7, 17, 1}, "[" + Times(count, "0,") + "0]")}) {  // A manager's fields.
      all += VerdictOnPod(Enveloped(message), Format::kProtobuf);
    }
    return all;
  };
  CHECK(verdicts(kMostValues - 10) == Times(4, "OK"));
  CHECK(verdicts(kMostValues + 1) == Times(4, kTooManyValues));
}

TEST_CASE("a null in a list and a message in a map are items, and a string is not") {
  const auto spec = [](const std::string& members) {
    return VerdictOnPod(R"({"spec":{)" + members + "}}", Format::kJson);
  };
  CHECK(spec(R"("volumes":[)" + Times(kMostItems, "null,") + "null]") == kTooManyItems);
  CHECK(spec(R"("overhead":{)" + Times(kMostItems, R"("a":1,)") + R"("a":1})") == kTooManyItems);
  CHECK(spec(R"("nodeSelector":{)" + Times(kMostItems, R"("a":"",)") + R"("a":""})") == "OK");
}

TEST_CASE("what a short YAML text repeats by aliases is counted, in UTF-16 too") {
  const std::string yaml =
      "c: &c {env: [" + Times(300, "{},") + "]}\nspec: {containers: [" + Times(300, "*c,") + "]}";
  CHECK(VerdictOnPod(yaml, Format::kYaml) == kTooManyItems);
  std::string wide = "\xFF\xFE";
  for (const char c : "a: &a [" + Times(600, "0,") + "]\nb: [" + Times(600, "*a,") + "]") {
    wide += {c, '\0'};
  }
  CHECK(VerdictOnPod(wide, Format::kYaml) == kTooManyValues);
}

TEST_CASE("the counts rise with the limit on bytes, and do not fall with it") {
  const auto pod = [](int volumes) {
    return Enveloped(Within({2}, Times(volumes, Within({1}, ""))));
  };
  CHECK(VerdictOnPod(pod(kMostItems), Format::kProtobuf, 1000) == "OK");
  CHECK(VerdictOnPod(pod(kMostItems + 1), Format::kProtobuf) == kTooManyItems);
  CHECK(VerdictOnPod(pod(kMostItems + 1), Format::kProtobuf, 6 << 20) == "OK");
}

TEST_CASE("an object that is past the limits may be patched, but may not grow") {
  const Kind kind{.gvk = {"example.com", "v1", "Thing"}};
  Unstructured thing(kind.gvk);
  thing.mutable_content().Ensure("a") = Value::Array(kMostValues);
  const Object before(thing);
  Value after = ToValue(before);
  const BodyLimits limits(3 << 20);
  CHECK(MessageOf(limits.Check(after, kind, nullptr)) == kTooManyValues);
  CHECK_OK(limits.Check(after, kind, &before));
  after.Ensure("b") = 1;
  CHECK(MessageOf(limits.Check(after, kind, &before)) == kTooManyValues);
}

}  // namespace
}  // namespace keelson::test
