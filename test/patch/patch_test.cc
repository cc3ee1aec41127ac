// SPDX-License-Identifier: Apache-2.0
#include "keelson/patch/patch.h"

#include <random>
#include <string>

#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/base/json.h"
#include "keelson/base/yaml.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/encoding.h"
#include "runtime/parcel.pb.h"
#include "support/check.h"

namespace keelson::test {
namespace {

Value Document(const std::string& yaml) { return Ok(ParseYaml(yaml)); }

// The patched document, or the HTTP code of the failure.
Value Outcome(const absl::StatusOr<Value>& result) {
  return result.ok() ? *result : Value(ToApiStatus(result.status()).code());
}

struct PatchRow {
  std::string patch, outcome;
};

// The items `make(0)` to `make(count - 1)`.
Value::Array ListOf(int count, const std::function<Value(int)>& make) {
  Value::Array items;
  for (int i = 0; i < count; ++i) items.push_back(make(i));
  return items;
}

Value::Array Repeated(int count, const std::string& yaml) {
  return Value::Array(static_cast<std::size_t>(count), Document(yaml));
}

TEST_CASE("a patch type is found by its media type") {
  for (const PatchType type : kPatchTypes) CHECK(PatchTypeOf(MediaType(type)) == type);
  CHECK(MediaType(PatchType::kMerge) == "application/merge-patch+json");
  CHECK(!PatchTypeOf("application/json"));
}

TEST_CASE("a JSON patch runs its operations as Kubernetes does") {
  const PatchRow rows[] = {
      {"[{op: add, path: /b, value: 1}]", "{a: [1, 2], b: 1}"},
      {"[{op: add, path: /~01~1, value: 1}]", "{a: [1, 2], ~1/: 1}"},
      {"[{op: add, path: /a/0, value: 0}, {op: add, path: /a/-, value: 3}]", "{a: [0, 1, 2, 3]}"},
      {"[{op: add, path: /a/-2, value: 0}]", "{a: [1, 0, 2]}"},
      {"[{op: add, path: /a/3, value: 0}]", "422"},
      {"[{op: add, path: /b/c, value: 0}]", "422"},
      {"[{op: add, path: /a/0/c, value: 0}]", "422"},
      {"[{op: remove, path: /a/-1}]", "{a: [1]}"},
      {"[{op: remove, path: /b}]", "422"},
      {"[{op: replace, path: /a/1, value: x}]", "{a: [1, x]}"},
      {"[{op: replace, path: /b, value: 1}]", "{a: [1, 2], b: 1}"},
      {"[{op: replace, path: '', value: {b: 1}}]", "{b: 1}"},
      {"[{op: move, from: /a/0, path: /a/1}]", "{a: [2, 1]}"},
      {"[{op: move, from: /a, path: /a/0}]", "422"},
      {"[{op: copy, from: /a, path: /a/0}]", "{a: [[1, 2], 1, 2]}"},
      {"[{op: test, path: /a, value: [1, 2]}, {op: test, path: /b, value: null}]", "{a: [1, 2]}"},
      {"[{op: test, path: /a/0, value: 2}]", "422"},
      {"[{op: shuffle, path: /a}]", "422"},
      {"{op: remove, path: /a}", "400"},
      {"[1]", "400"},
      {"[{op: remove, path: 1}]", "400"},
  };
  for (const PatchRow& row : rows) {
    CAPTURE(row.patch);
    CHECK(Outcome(JsonPatch(Document("a: [1, 2]"), Document(row.patch))) == Document(row.outcome));
  }
}

TEST_CASE("a JSON patch that is built to cost much is refused") {
  const auto refusal = [](const Value& document, const Value& patch) {
    return MessageOf(JsonPatch(document, patch));
  };
  const Value small = Document("a: [x]");
  const std::string check = "{op: test, path: /a/0, value: x}";
  CHECK(refusal(small, Repeated(10'000, check)) == "OK");
  CHECK(Outcome(JsonPatch(small, Repeated(10'001, check))) == 413);
  CHECK_THAT(refusal(Value::Map{{"a", Value::Array{std::string(1000, 'x')}}},
                     Repeated(64, "{op: copy, from: /a, path: /a/-}")),
             test::Contains("the copies add over"));

  const Value nest = Document(
      "[{op: add, path: /b, value: []}, {op: move, from: /a, path: /b/0}, "
      "{op: move, from: /b, path: /a}]");
  CHECK_THAT(refusal(small, ListOf(900, [&](int i) { return nest.as_array()[i % 3]; })),
             test::Contains("nested over 256 deep"));
  CHECK(Outcome(JsonPatch(Value::Map{{"a", Repeated(50'000, "0")}},
                          Repeated(10'000, "{op: move, from: /a, path: /a}"))) == 413);
}

TEST_CASE("a merge patch merges maps, removes on null and replaces the rest") {
  const PatchRow rows[] = {
      {"{}", "{a: {b: 1}, c: [1]}"},
      {"{a: {d: 2}, c: [2]}", "{a: {b: 1, d: 2}, c: [2]}"},
      {"{a: null, b: 1, z: null}", "{b: 1, c: [1]}"},
      {"{c: {d: null, e: 1}}", "{a: {b: 1}, c: {e: 1}}"},
      {"[null]", "[null]"},
  };
  for (const PatchRow& row : rows) {
    CAPTURE(row.patch);
    CHECK(MergePatch(Document("{a: {b: 1}, c: [1]}"), Document(row.patch)) ==
          Document(row.outcome));
  }
}

Value RandomTree(std::mt19937& random, int depth) {
  if (depth == 0 || random() % 4 == 0) return random() % 3;
  if (random() % 5 == 0) return Value::Array{RandomTree(random, depth - 1)};
  Value tree = Value::Map();
  for (const char* key : {"a", "b", "c"}) {
    if (random() % 3 != 0) tree.Ensure(key) = RandomTree(random, depth - 1);
  }
  return tree;
}

TEST_CASE("a merge patch made from two values turns the one into the other") {
  CHECK(MakeMergePatch(Document("{a: {b: 1, c: 1}, d: 1, e: {}}"),
                       Document("{a: {b: 1, c: 2}, e: {}}")) == Document("{a: {c: 2}, d: null}"));
  std::mt19937 random(1);
  for (int i = 0; i < 500; ++i) {
    const Value from = RandomTree(random, 4);
    const Value to = RandomTree(random, 4);
    REQUIRE(MergePatch(from, MakeMergePatch(from, to)) == to);
  }
}

template <MessageType T>
void CheckStrategic(const std::string& document, std::initializer_list<PatchRow> rows) {
  for (const PatchRow& row : rows) {
    CAPTURE(row.patch);
    CHECK(Outcome(StrategicMergePatch(Document(document), Document(row.patch),
                                      SchemaOf(*T::descriptor()))) == Document(row.outcome));
  }
}

TEST_CASE("a strategic patch merges lists by key, in Kubernetes' order") {
  CheckStrategic<core::v1::Container>(
      "env: [{name: a}, {name: b, value: x}]",
      {{"env: [{name: c}]", "env: [{name: c}, {name: a}, {name: b, value: x}]"},
       {"env: [{name: b, value: null}, {name: c}]", "env: [{name: a}, {name: b}, {name: c}]"},
       {"env: [{name: b}, {name: a}]", "env: [{name: b, value: x}, {name: a}]"},
       {"env: [{name: b, $patch: delete}]", "env: [{name: a}]"},
       {"env: [{name: c}, {$patch: replace}]", "env: [{name: c}]"},
       {"env: null", "{}"},
       {"$setElementOrder/env: [{name: b}, {name: a}]", "env: [{name: b, value: x}, {name: a}]"},
       {"{$setElementOrder/env: [{name: c}], env: [{name: c}, {name: b, $patch: delete}]}",
        "env: [{name: a}, {name: c}]"},
       {"{$setElementOrder/env: [{name: a}], env: [{name: c}]}", "500"},
       {"$setElementOrder: []", "400"},
       {"env: [{value: x}]", "500"},
       {"env: [1]", "500"},
       {"env: [{$patch: merge}]", "500"},
       {"[]", "400"}});
  CheckStrategic<core::v1::Container>("args: [a]", {{"args: [b]", "args: [b]"}});
}

TEST_CASE("a strategic patch merges a list of scalars as a set") {
  CheckStrategic<ObjectMeta>(
      "finalizers: [a, b]",
      {{"finalizers: [b, c, c]", "finalizers: [a, b, c]"},
       {"$deleteFromPrimitiveList/finalizers: [a, z]", "finalizers: [b]"},
       {"{$setElementOrder/finalizers: [b, c, a], finalizers: [c]}", "finalizers: [b, c, a]"}});
}

TEST_CASE("a strategic patch's directives replace, empty and trim maps") {
  CheckStrategic<core::v1::Volume>(
      "{name: v, emptyDir: {medium: m}}",
      {{"emptyDir: {$patch: replace, sizeLimit: 1}", "{name: v, emptyDir: {sizeLimit: 1}}"},
       {"emptyDir: {$patch: delete}", "{name: v, emptyDir: {}}"},
       {"nfs: {$patch: delete}", "{name: v, emptyDir: {medium: m}}"},
       {"{$retainKeys: [name, nfs], nfs: {path: p, server: null}}", "{name: v, nfs: {path: p}}"},
       {"{$retainKeys: [name], nfs: {}}", "400"},
       {"$retainKeys: name", "400"},
       {"$patch: shuffle", "500"}});
}

TEST_CASE("a strategic patch may merge long lists, but not the same one over and over") {
  const Schema& schema = SchemaOf(*core::v1::PodSpec::descriptor());
  const auto spec = [](int first) {
    const auto variable = [first](int i) {
      return Value::Map{{"name", std::to_string(first + i)}};
    };
    const Value container = Value::Map{{"name", "c"}, {"env", ListOf(10'000, variable)}};
    return Value(Value::Map{{"containers", Value::Array{container}}});
  };
  const Value merged = Ok(StrategicMergePatch(spec(0), spec(5'000), schema));
  CHECK(merged["containers"].as_array().at(0)["env"].as_array().size() == 15'000);

  Value long_names = Document("containers: [{name: c}]");
  long_names.Ensure("containers").mutable_array()[0].Ensure("env") =
      Value::Array{Value::Map{{"name", std::string(100'000, 'x')}}};
  const Value again = Value::Map{{"containers", Repeated(10'000, "{name: c, env: []}")}};
  CHECK(Outcome(StrategicMergePatch(long_names, again, schema)) == 413);
}

TEST_CASE("an object is patched with no server, and keeps its type") {
  const Object pod =
      Ok(FromValue(Document("spec: {containers: [{name: a}]}"), KindOf<core::v1::Pod>()));
  const Value patch = Document("spec: {containers: [{name: b}]}");
  const auto count = [&](PatchType type) {
    return Ok(Patch(pod, type, patch)).As<core::v1::Pod>().spec().containers_size();
  };
  CHECK(count(PatchType::kStrategic) == 2);
  CHECK(count(PatchType::kMerge) == 1);
  CHECK(IsBadRequest(Patch(pod, PatchType::kMerge, Document("spec: 1")).status()));
  CHECK(IsBadRequest(Patch(Object(), PatchType::kMerge, patch).status()));

  const Object custom = Unstructured({"example.com", "v1", "Note"});
  CHECK(Ok(Patch(custom, PatchType::kMerge, patch)).As<Unstructured>().content() == patch);
  CHECK(ReasonOf(Patch(custom, PatchType::kStrategic, patch).status()) ==
        Reason::kUnsupportedMediaType);
}

TEST_CASE("a patch that sets a member of a oneof must remove the other") {
  example::Parcel parcel;
  parcel.set_locker(4);
  parcel.set_kilos(1);
  CHECK(MessageOf(Patch(parcel, PatchType::kMerge, Document("address: a")))
            .ends_with("may not be set together with address"));
  const Object moved = Ok(Patch(parcel, PatchType::kMerge, Document("{address: a, locker: null}")));
  CHECK(moved.As<example::Parcel>().address() == "a");
}

}  // namespace
}  // namespace keelson::test
