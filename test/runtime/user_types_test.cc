// SPDX-License-Identifier: Apache-2.0
//
// Messages as someone who knows protobuf would write them.
#include <limits>

#include "keelson/base/yaml.h"
#include "keelson/runtime/declared.h"
#include "keelson/runtime/scheme.h"
#include "runtime/parcel.pb.h"
#include "runtime/unchecked.pb.h"
#include "support/round_trip.h"

namespace keelson::test {
namespace {

using example::Parcel;

absl::StatusOr<Object> ReadParcel(const std::string& yaml) {
  return Decode(ToJson(Ok(ParseYaml(yaml))), Format::kJson, KindOf<Parcel>());
}

Value MembersOf(const Object& parcel) {
  Value json = ToValue(parcel);
  for (const char* key : {"kind", "apiVersion"}) json.mutable_map().Erase(key);
  return json;
}

TEST_CASE("protobuf's well-known types are the JSON that they stand for") {
  const std::string yaml = R"({details: {a: [1, 2.5, null, {b: false}], c: '', d: {}, e: null},
      note: null, extras: [[], x], sent: '1969-12-31T23:59:59.000000001Z', patience: -1.5s,
      floor: 0, fragile: false})";
  const Object object = Ok(ReadParcel(yaml));
  CHECK(MembersOf(object) == Ok(ParseYaml(yaml)));
  const Parcel& parcel = object.As<Parcel>();
  CHECK(parcel.details().fields().at("a").list_value().values(1).number_value() == 2.5);
  CHECK(parcel.note().has_null_value());
  CHECK(parcel.sent().seconds() == -1);
  CHECK(parcel.patience().nanos() == -500'000'000);
  CHECK(parcel.has_fragile());

  CHECK(MembersOf(Ok(ReadParcel("{sent: '1970-01-01T02:00:00+02:00', patience: 2h}"))) ==
        Ok(ParseYaml("{sent: '1970-01-01T00:00:00Z', patience: 7200s}")));
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    Parcel random = RandomObject<Parcel>(seed);
    CHECK(Equal(Ok(FromValue(ToValue(random), KindOf<Parcel>())), Object(random)));
  }
}

TEST_CASE("a time, a duration and a wrapper that are stored as their fields read the same") {
  const Object parcel = Ok(ReadParcel(
      "{sent: {seconds: 60, nanos: 5}, patience: {seconds: 90}, floor: {value: 3}, fragile: {}}"));
  CHECK(MembersOf(parcel) == Ok(ParseYaml("{sent: '1970-01-01T00:01:00.000000005Z', "
                                          "patience: 90s, floor: 3, fragile: false}")));
}

TEST_CASE("a Struct and a Value that are stored as their fields keep that JSON") {
  const std::string yaml = "{details: {fields: {a: {numberValue: 1}}}, note: {stringValue: x}}";
  CHECK(MembersOf(Ok(ReadParcel(yaml))) == Ok(ParseYaml(yaml)));
}

TEST_CASE("a value that a field cannot keep is refused by name") {
  const std::pair<std::string, std::string> rows[] = {
      {"{address: a, locker: 1}", "error: locker: may not be set together with address"},
      {"details: {id: 9007199254740993}", "error: details.id: a google.protobuf.Value cannot hold"},
      {"details: [1]", "error: details: cannot unmarshal array"},
      {"sent: today", "error: sent: \"today\" is not an RFC 3339 time"},
      {"patience: inf", "error: patience: \"inf\" is no duration"},
      {"floor: a", "error: floor: cannot unmarshal string"},
      {"{address: null, locker: 1}", "OK"},
      {"details: {id: 9007199254740992}", "OK"},
  };
  for (const auto& [yaml, message] : rows) {
    CHECK_THAT(MessageOf(ReadParcel(yaml)), Catch::Matchers::StartsWith(message));
  }
}

TEST_CASE("protobuf's own defaults are applied and published, in the values of maps too") {
  Object parcel = Ok(ReadParcel("{address: a, post: {}, detours: {a: {}, b: {days: 0}}}"));
  ApplyDeclaredDefaults(*parcel.mutable_message());
  CHECK(MembersOf(parcel) == Ok(ParseYaml(R"({address: a, detours: {a: {days: 1}, b: {days: 0}},
      post: {port: 5432, tracked: true, office: main, speed: Fast, fee: 0.1, stamp: aGk=}})")));
  CHECK(SchemaOf(*example::Post::descriptor()).properties.at("port").default_value == Value(5432));
}

TEST_CASE("the key of a list may be named as in the .proto file") {
  const Schema& schema = SchemaOf(*Parcel::descriptor());
  for (const char* list : {"stops", "returns"}) {
    CHECK(schema.properties.at(list).schema->list_type == Schema::ListType::kMap);
    CHECK(schema.properties.at(list).schema->list_map_keys == std::vector<std::string>{"townName"});
  }
  CHECK(schema.properties.at("returns").patch_merge_key == "townName");
}

TEST_CASE("checks hold for every type of number, and in the values of maps") {
  Object object = Ok(ReadParcel("{detours: {a: {days: 10}}, counts: {a: 1, b: 0}, kilos: 30.5}"));
  object.As<Parcel>().set_serial(std::uint64_t{1} << 63);
  FieldErrors errors;
  ValidateDeclared(*object.message(), nullptr, ObjectPart::kAll, errors);
  std::vector<std::string> fields;
  for (const FieldError& error : errors) fields.push_back(error.field);
  CHECK(fields == std::vector<std::string>{"detours[a].days", "counts[b]", "kilos", "serial"});
}

TEST_CASE("a number that is not finite is refused, and never taken for unset") {
  Parcel parcel;
  parcel.mutable_post()->set_fee(std::numeric_limits<float>::quiet_NaN());
  CHECK_THAT(MessageOf(FromValue(ToValue(parcel), KindOf<Parcel>())),
             Catch::Matchers::StartsWith("error: post.fee: "));
  FieldErrors errors;
  ValidateDeclared(parcel, nullptr, ObjectPart::kAll, errors);
  CHECK_FALSE(errors.empty());
}

TEST_CASE("a faulty type that no build has checked gives errors, and does not abort") {
  const std::pair<const google::protobuf::Descriptor*, std::string> rows[] = {
      {example::NumberedMap::descriptor(), "error: example.NumberedMap.names: "},
      {example::BadDefault::descriptor(), "error: example.BadDefault.size: "},
      {example::EndlessDefault::descriptor(), "error: example.EndlessDefault.next: "},
      {example::EmptyList::descriptor(), "error: example.EmptyList: "}};
  for (const auto& [type, start] : rows) {
    const Kind& kind = KindOf(*type);
    const auto names_it = Catch::Matchers::StartsWith(start);
    CHECK_THAT(MessageOf(Scheme::Builder().Add(kind).Build()), names_it);
    CHECK_THAT(MessageOf(Decode("{}", Format::kJson, kind)), names_it);
    Object object = kind.New();
    Scheme().Default(object);
    CHECK_THAT(MessageOf(Encode(object, Format::kJson)), names_it);
  }
}

}  // namespace
}  // namespace keelson::test
