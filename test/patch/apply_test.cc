// SPDX-License-Identifier: Apache-2.0
#include "keelson/patch/apply.h"

#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "keelson/api/apps/v1/types.pb.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/base/yaml.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/encoding.h"
#include "support/check.h"

namespace keelson::test {
namespace {

using Paths = std::vector<std::string>;

// One object and the writes to it, a second apart.
class Managed {
 public:
  explicit Managed(Kind kind) : kind_(std::move(kind)) {}

  absl::Status Apply(const std::string& manager, Value content, bool force = false) {
    absl::StatusOr<Object> result =
        ServerSideApply(kind_, live(), Typed(std::move(content)), Next(manager), force);
    if (!result.ok()) return result.status();
    object_ = *std::move(result);
    return absl::OkStatus();
  }
  absl::Status ApplyYaml(const std::string& manager, const std::string& yaml, bool force = false) {
    return Apply(manager, Ok(ParseYaml(yaml)), force);
  }
  void Update(const std::string& manager, const std::string& yaml) {
    Object next = Ok(FromValue(Typed(Ok(ParseYaml(yaml))), kind_));
    RecordUpdate(kind_, live(), next, Next(manager));
    object_ = std::move(next);
  }

  Value operator[](std::string_view key) const { return ToValue(object_)[key]; }
  const ObjectMeta& metadata() const { return object_.metadata(); }
  std::string FieldsOf(const std::string& manager) const {
    for (const auto& entry : metadata().managed_fields()) {
      if (entry.manager() == manager) return entry.fields_v1().raw();
    }
    return "none";
  }

 private:
  const Object* live() const { return object_.empty() ? nullptr : &object_; }
  FieldManager Next(const std::string& name) {
    return {.name = name, .time = absl::FromUnixSeconds(++seconds_)};
  }
  Value Typed(Value content) const {
    content.Ensure("apiVersion") = kind_.gvk.api_version();
    content.Ensure("kind") = kind_.gvk.kind;
    return content;
  }

  Kind kind_;
  Object object_;
  int seconds_ = 0;
};

Managed ManagedMap() { return Managed(KindOf<core::v1::ConfigMap>()); }
Managed ManagedPod() { return Managed(KindOf<core::v1::Pod>()); }
Managed ManagedCustom(std::shared_ptr<const Schema> schema = nullptr) {
  return Managed({.gvk = {"example.com", "v1", "Thing"}, .schema = std::move(schema)});
}

Value Parsed(const std::string& yaml) { return Ok(ParseYaml(yaml)); }

Paths ConflictsOf(const absl::Status& status) {
  Paths paths;
  const meta::v1::Status details = ToApiStatus(status);
  for (const auto& cause : details.details().causes()) paths.push_back(cause.field());
  return paths;
}

TEST_CASE("an apply conflicts over what others own, until it is forced") {
  Managed map = ManagedMap();
  REQUIRE_OK(map.ApplyYaml("one", "data: {a: x, b: x, c: x}"));
  const absl::Status refused = map.ApplyYaml("two", "data: {a: z, b: z, c: x}");
  CHECK(IsConflict(refused));
  CHECK(refused.message() ==
        "Apply failed with 2 conflicts: conflicts with \"one\":\n- .data.a\n- .data.b");

  REQUIRE_OK(map.ApplyYaml("two", "data: {a: z, c: x}", /*force=*/true));
  CHECK(map.FieldsOf("one") == R"({"f:data":{"f:b":{},"f:c":{}}})");
  CHECK(map.FieldsOf("two") == R"({"f:data":{"f:a":{},"f:c":{}}})");
}

TEST_CASE("a dropped field stays until its last owner drops it") {
  Managed map = ManagedMap();
  REQUIRE_OK(map.ApplyYaml("one", "data: {a: x, b: x}"));
  REQUIRE_OK(map.ApplyYaml("two", "data: {a: x}"));
  REQUIRE_OK(map.ApplyYaml("one", "{}"));
  CHECK(map["data"] == Parsed("{a: x}"));
  CHECK(map.FieldsOf("one") == "none");
  REQUIRE_OK(map.ApplyYaml("two", "{}"));
  CHECK(map["data"].is_null());
}

TEST_CASE("list items are keyed with their defaults, and written in Kubernetes' order") {
  Managed pod = ManagedPod();
  REQUIRE_OK(pod.ApplyYaml(
      "one",
      "spec: {containers: [{name: c, ports: [{containerPort: 443}, {containerPort: 80}]}]}"));
  CHECK(pod.FieldsOf("one") ==
        R"({"f:spec":{"f:containers":{"k:{\"name\":\"c\"}":{".":{},"f:name":{},"f:ports":{)"
        R"("k:{\"containerPort\":80,\"protocol\":\"TCP\"}":{".":{},"f:containerPort":{}},)"
        R"("k:{\"containerPort\":443,\"protocol\":\"TCP\"}":{".":{},"f:containerPort":{}}}}}}})");
  const std::string named = "spec: {containers: [{name: c, ports: [{containerPort: 80, name: ";
  REQUIRE_OK(pod.ApplyYaml("two", named + "a, protocol: TCP}]}]}"));
  CHECK(ConflictsOf(pod.ApplyYaml("three", named + "b}]}]}")) ==
        Paths{R"(.spec.containers[name="c"].ports[containerPort=80,protocol="TCP"].name)"});
}

TEST_CASE("atomic lists, maps and embedded JSON are owned whole") {
  Managed pod = ManagedPod();
  REQUIRE_OK(pod.ApplyYaml("one", "spec: {nodeSelector: {a: b}, tolerations: [{key: a}]}"));
  CHECK(
      ConflictsOf(pod.ApplyYaml("two", "spec: {nodeSelector: {c: d}, tolerations: [{key: b}]}")) ==
      Paths{".spec.nodeSelector", ".spec.tolerations"});
  Managed revision(KindOf<apps::v1::ControllerRevision>());
  revision.Update("one", "data: {a: {b: 1}}");
  CHECK(revision.FieldsOf("one") == R"({"f:data":{}})");
}

TEST_CASE("applied items take the configuration's order, and the others keep their places") {
  const auto [live, applied, merged] = GENERATE(table<std::string, std::string, std::string>({
      {"[a, b]", "[c]", "[a, b, c]"},
      {"[a, b, c]", "[c, a]", "[b, c, a]"},
      {"[a, b, c]", "[d, b]", "[a, d, b, c]"},
      {"[a, a, b]", "[a]", "[a, b]"},
  }));
  Managed map = ManagedMap();
  map.Update("one", "metadata: {finalizers: " + live + "}");
  REQUIRE_OK(map.ApplyYaml("two", "metadata: {finalizers: " + applied + "}", /*force=*/true));
  CHECK(map["metadata"]["finalizers"] == Parsed(merged));
}

TEST_CASE("a configuration that does not fit its kind is refused with the path") {
  const auto [yaml, why] = GENERATE(table<std::string, std::string>({
      {"spec: {nodeNam: a}", ".spec.nodeNam: field not declared in schema"},
      {"spec: {nodeName: 1}", ".spec.nodeName: expected string"},
      {"spec: {containers: [{name: a}, {name: a}]}", R"(duplicate entries for key [name="a"])"},
      {"spec: {containers: [null]}", ".spec.containers: element 0"},
      {"metadata: {managedFields: []}", "managedFields must be nil"},
  }));
  CHECK_THAT(MessageOf(ManagedPod().ApplyYaml("one", yaml)), test::Contains(why));
}

TEST_CASE("without a schema, maps are owned by member and lists whole") {
  Managed thing = ManagedCustom();
  REQUIRE_OK(thing.ApplyYaml("one", "spec: {a: {b: 1}, l: [1]}"));
  CHECK(thing.FieldsOf("one") == R"({"f:spec":{".":{},"f:a":{".":{},"f:b":{}},"f:l":{}}})");
  CHECK(ConflictsOf(thing.ApplyYaml("two", "spec: {a: 2, l: [2]}")) == Paths{".spec.a", ".spec.l"});
}

TEST_CASE("when a schema makes a map atomic, the owner of a part owns it whole") {
  Schema spec{.type = Schema::Type::kObject};
  const auto root = std::make_shared<Schema>(Schema{.type = Schema::Type::kObject});
  root->properties["spec"].schema = &spec;
  Managed thing = ManagedCustom(root);
  REQUIRE_OK(thing.ApplyYaml("one", "spec: {a: 1}"));
  spec.atomic = true;
  CHECK(ConflictsOf(thing.ApplyYaml("two", "spec: {b: 1}")) == Paths{".spec"});
}

TEST_CASE("an object nested to the limit can still be read with its owners") {
  Value deep = 1;
  for (int depth = 0; depth < kMaxNestingDepth - 1; ++depth) deep = Value::Map{{"a", deep}};
  Managed thing = ManagedCustom();
  REQUIRE_OK(thing.Apply("one", deep));
  CHECK_OK(ParseJson(ToJson(Value::Map{{"metadata", thing["metadata"]}})));
}

TEST_CASE("an update takes what it changes, and only a change moves a time") {
  Managed map = ManagedMap();
  map.Update("one", R"(data: {a: x, b: x, "<\"\n": x})");
  map.Update("two", "data: {a: z, b: x}");
  CHECK(map.FieldsOf("one") == R"({"f:data":{".":{},"f:b":{}}})");
  CHECK(map.FieldsOf("two") == R"({"f:data":{"f:a":{}}})");
  REQUIRE_OK(map.ApplyYaml("three", "data: {c: x}"));
  const Value before = map["metadata"];
  map.Update("two", "data: {a: z, b: x, c: x}");
  REQUIRE_OK(map.ApplyYaml("three", "data: {c: x}"));
  CHECK(map["metadata"] == before);
}

TEST_CASE("a client's entries replace the stored ones, unless they are malformed") {
  Managed map = ManagedMap();
  map.Update("one", "data: {a: x}");
  const std::string sent =
      "{data: {a: x}, metadata: {managedFields: [{manager: two, operation: Apply, apiVersion: v1, "
      "fieldsType: FieldsV1, fieldsV1: ";
  map.Update("one", sent + "{data: {}}}]}}");
  CHECK(map.FieldsOf("two") == "none");
  map.Update("one", sent + "{'f:data': {'f:a': {'.': {}}}}}]}}");
  CHECK(map.FieldsOf("one") == "none");
  CHECK(map.FieldsOf("two") == R"({"f:data":{"f:a":{}}})");
}

TEST_CASE("cleared entries stay away until an apply finds the fields owned by before-first-apply") {
  Managed map = ManagedMap();
  map.Update("one", "data: {a: x}");
  map.Update("one", "{data: {a: x}, metadata: {managedFields: [{}]}}");
  map.Update("one", "data: {a: z}");
  CHECK(map.metadata().managed_fields().empty());
  CHECK_THAT(MessageOf(map.ApplyYaml("two", "data: {a: x}")),
             Catch::Matchers::EndsWith(R"(conflict with "before-first-apply" using v1: .data.a)"));
}

TEST_CASE("beyond ten updaters, the oldest become one") {
  Managed map = ManagedMap();
  std::string data;
  for (char key = 'a'; key <= 'l'; ++key) {
    data += std::string(1, key) + ": x, ";
    map.Update(std::string(1, key), "data: {" + data + "}");
  }
  CHECK(map.metadata().managed_fields_size() == 10);
  CHECK(map.FieldsOf("ancient-changes") == R"({"f:data":{".":{},"f:a":{},"f:b":{},"f:c":{}}})");
}

TEST_CASE("kubectl takes over what it applied from the client's side, and nothing else") {
  const std::string key = "kubectl.kubernetes.io/last-applied-configuration";
  Managed map = ManagedMap();
  map.Update("client-side", "{data: {a: x, b: edited}, metadata: {annotations: {" + key +
                                R"(: '{"apiVersion":"v1","data":{"a":"x","b":"x"}}'}}})");
  CHECK(ConflictsOf(map.ApplyYaml("kubectl", "data: {a: z, b: z}")) == Paths{".data.b"});
  CHECK(ConflictsOf(map.ApplyYaml("other", "data: {a: z}")) == Paths{".data.a"});
  REQUIRE_OK(map.ApplyYaml("kubectl", "data: {a: z}"));
  CHECK(map.metadata().annotations().at(key) ==
        R"({"apiVersion":"v1","data":{"a":"z"},"kind":"ConfigMap"})"
        "\n");
}

TEST_CASE("after any forced applies, a key is there exactly while someone owns it") {
  std::mt19937 random(7);
  Managed map = ManagedMap();
  std::map<std::string, std::set<std::string>> owners;
  Value::Map expected;
  for (int round = 0; round < 200; ++round) {
    const std::string manager = "m" + std::to_string(random() % 3);
    Value::Map data;
    for (const char* key : {"a", "b", "c", "d"}) {
      owners[key].erase(manager);
      if (random() % 2 == 0) {
        data[key] = std::to_string(random() % 2);
        if (expected[key] != data[key]) owners[key].clear();
        expected[key] = data[key];
        owners[key].insert(manager);
      }
      if (owners[key].empty()) expected.Erase(key);
    }
    REQUIRE_OK(map.Apply(manager, Value::Map{{"data", data}}, /*force=*/true));
    REQUIRE(Value(map["data"].as_map()) == Value(expected));
  }
}

TEST_CASE("an applied item whose key is null is the item with that key's default") {
  const Value configuration = Ok(ParseYaml(R"(
      {apiVersion: v1, kind: Pod, metadata: {name: a},
       spec: {containers: [{name: c, ports: [{containerPort: 80, protocol: null}]}]}})"));
  const Kind& pods = KindOf<core::v1::Pod>();
  const Object first = Ok(ServerSideApply(pods, nullptr, configuration, {.name = "m"}));
  const Object second = Ok(ServerSideApply(pods, &first, configuration, {.name = "m"}));
  CHECK(second.As<core::v1::Pod>().spec().containers(0).ports_size() == 1);
}

}  // namespace
}  // namespace keelson::test
