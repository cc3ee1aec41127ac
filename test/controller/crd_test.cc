// SPDX-License-Identifier: Apache-2.0
#include "keelson/controller/crd.h"

#include <string>

#include "keelson/api/core/v1/config.pb.h"
#include "keelson/client/request.h"
#include "keelson/runtime/encoding.h"
#include "orchard.pb.h"
#include "support/cluster.h"
#include "support/test_cluster.h"

namespace keelson::test {
namespace {

using orchards::Orchard;

// The CRD of Orchard, in a group of the test's own, for as long as this lives.
class InstalledOrchards : public RestClient {
 public:
  explicit InstalledOrchards(const TestCluster& cluster, const Value& schema = {})
      : RestClient(cluster.transport()), cluster_(cluster) {
    kind_.gvk.group = cluster.namespace_name() + ".example.com";
    REQUIRE_OK(Install(schema));
  }
  InstalledOrchards(const InstalledOrchards&) = delete;
  InstalledOrchards& operator=(const InstalledOrchards&) = delete;
  ~InstalledOrchards() {
    RequestBuilder(cluster_.client(), "DELETE", {"apiextensions.k8s.io", "v1"})
        .Resource("customresourcedefinitions")
        .Name(kind_.group_resource().ToString())
        .Do(TestContext())
        .IgnoreError();
  }

  // With `schema`, if that is given, in place of the generated one.
  absl::Status Install(const Value& schema = {}) const {
    const CrdOptions options{.status_subresource = true, .columns = {{"Rows", ".spec.rows"}}};
    Unstructured crd = Ok(MakeCrd(kind_, options));
    Value& version = crd.mutable_content().Ensure("spec").Ensure("versions").mutable_array().at(0);
    if (!schema.is_null()) version.Ensure("schema").Ensure("openAPIV3Schema") = schema;
    return InstallCrd(TestContext(), cluster_.client(), crd);
  }
  std::string path() const {
    return "/apis/" + kind_.gvk.api_version() + "/namespaces/" + cluster_.namespace_name() +
           "/orchards";
  }
  Answer Plant(const std::string& spec) const {
    return Post(path(), "{apiVersion: " + kind_.gvk.api_version() +
                            ", kind: Orchard, metadata: {name: a}, spec: {" + spec + "}}");
  }

 private:
  const TestCluster& cluster_;
  Kind kind_ = KindOf<Orchard>();
};

TEST_CASE("an installed CRD serves its kind at once, with defaults, status and columns") {
  FOR_EACH_CLUSTER(cluster);
  const InstalledOrchards installed(cluster);
  const std::string spec = R"(farmer: ann, soil: Sand, tags: [example.com/A], labels: {a: b},
      trees: [{name: a, grafts: [{name: b, grafts: [{name: c}]}]}], water: 2Ki, gate: north,
      pickers: {matchExpressions: [{key: a, operator: Exists}]}, season: 1h30m0s,
      planted: "2024-05-06T07:08:09Z", notes: {any: [thing]}, seal: AAE=, namespace: a.b,
      robot: {metadata: {labels: {a: b}}})";
  const Answer created = installed.Plant(spec);
  INFO(created.body);
  CHECK(created["spec"] == Yaml("{rows: 3, fruit: Pear, " + spec + "}"));
  CHECK_OK(FromValue(created.body, KindOf<Orchard>()));
  CHECK(installed.Get(installed.path() + "/a/status").code == 200);
  const Value row = installed.TableRow(installed.path());
  CHECK(row["Rows"] == Value(3));
  CHECK(row["Age"].is_string());
  CHECK_OK(installed.Install());
}

TEST_CASE("a generated CRD has the comments of its messages and fields as descriptions") {
  const Unstructured crd = Ok(MakeCrd(KindOf<Orchard>(), {}));
  const Value& root = crd["spec"]["versions"].as_array().at(0)["schema"]["openAPIV3Schema"];
  CHECK(root["description"] == "One field for each thing that a generated CRD can say.");
  const Value& fields = root["properties"]["spec"]["properties"];
  const Value& shed = fields["sheds"]["items"];
  CHECK(fields["sheds"]["description"] == "All of them.");
  CHECK(shed["description"] == "Where the tools are kept.\n\nIt has:\n- a name\n- doors");
  CHECK(shed["properties"]["doors"]["description"] == "\"Gates\" count too.");
  CHECK(shed["properties"]["shedName"].Find("description") == nullptr);
  CHECK(fields["robot"].Find("description") == nullptr);
}

TEST_CASE("a generated CRD keeps protobuf's own types, and takes no built-in default but a key's") {
  FOR_EACH_CLUSTER(cluster);
  const InstalledOrchards installed(cluster);
  const std::string kept = R"(farmer: ann, rows: 1, fruit: Pear, survey: {a: [1, {b: null}]},
      remarks: [null, 1, {a: b}], pruned: "2024-05-06T07:08:09.5Z", rest: 1.5s, hives: 0, well: a)";
  const auto robot = [](const std::string& port) {
    return ", robot: {spec: {containers: [{name: c, readinessProbe: {httpGet: {port: 80}}, "
           "ports: [{" +
           port + "}]}]}}";
  };
  const Answer created =
      installed.Plant(kept + ", sheds: [{shedName: a}]" + robot("containerPort: 80"));
  INFO(created.body);
  CHECK(created["spec"] == Yaml("{" + kept + ", sheds: [{shedName: a, doors: 2}]" +
                                robot("containerPort: 80, protocol: TCP") + "}"));
  const Value read = ToValue(Ok(FromValue(created.body, KindOf<Orchard>())));
  CHECK(read["spec"]["survey"] == created["spec"]["survey"]);
}

TEST_CASE("installing a CRD keeps a time that the cluster holds as its fields") {
  FOR_EACH_CLUSTER(cluster);
  const InstalledOrchards installed(cluster, Yaml("{type: object, "
                                                  "x-kubernetes-preserve-unknown-fields: true}"));
  REQUIRE(installed
              .Plant("farmer: a, pruned: {seconds: 60}, hives: {value: 2}, "
                     "remarks: {values: [{boolValue: true}]}")
              .code == 201);
  REQUIRE_OK(installed.Install());
  const Context ctx = TestContext();
  Answer got = installed.Get(installed.path() + "/a");
  for (; got["spec"]["rows"].is_null(); got = installed.Get(installed.path() + "/a")) {
    REQUIRE_OK(ctx.Sleep(absl::Milliseconds(10)));
  }
  const Object read = Ok(FromValue(got.body, KindOf<Orchard>()));
  CHECK(read.As<Orchard>().spec().pruned().seconds() == 60);
  CHECK(read.As<Orchard>().spec().hives().value() == 2);
  CHECK(ToValue(read)["spec"]["remarks"] == Yaml("[{boolValue: true}]"));
}

TEST_CASE("a generated CRD refuses what the fields' checks and types do") {
  FOR_EACH_CLUSTER(cluster);
  const InstalledOrchards installed(cluster);
  const std::pair<std::string, std::string> cases[] = {
      {"rows: 1", "spec.farmer"},
      {"farmer: ''", "spec.farmer"},
      {"farmer: Ann", "spec.farmer"},
      {"farmer: a, rows: 0", "spec.rows"},
      {"farmer: a, rows: 3000000000", "spec.rows"},
      {"farmer: a, fruit: Plum", "spec.fruit"},
      {"farmer: a, soil: Rock", "spec.soil"},
      {"farmer: a, trees: [{}]", "spec.trees[0].name"},
      {"farmer: a, trees: [{name: a}, {name: a}]", "spec.trees[1]"},
      {"farmer: a, tags: [a, a]", "spec.tags[1]"},
      {"farmer: a, tags: [a/b/c]", "spec.tags[0]"},
      {"farmer: a, labels: {a: '-'}", "spec.labels"},
      {"farmer: a, pickers: {matchExpressions: [{key: a, operator: Like}]}", "[0].operator"},
      {"farmer: a, water: plenty", "spec.water"},
      {"farmer: a, season: 3d", "spec.season"},
      {"farmer: a, robot: {spec: {containers: [{image: a}]}}", "containers[0].name"},
      {"farmer: a, planted: today", "spec.planted"},
      {"farmer: a, pruned: today", "spec.pruned"},
      {"farmer: a, well: a, river: b", "oneOf"},
      {"farmer: a, sheds: [{shedName: a}, {shedName: a}]", "spec.sheds[1]"},
      {"farmer: a, beds: {a: Rock}", "spec.beds"},
      {"farmer: a, slope: 45.5", "spec.slope"},
  };
  for (const auto& [spec, field] : cases) {
    const Answer answer = installed.Plant(spec);
    INFO(spec << ": " << answer.body);
    CHECK(answer.code == 422);
    CHECK(answer["message"].as_string().find(field) != std::string::npos);
  }
}

TEST_CASE("a generated CRD says how to merge, and what cannot change") {
  const Unstructured crd = Ok(MakeCrd<Orchard>());
  const Value& root = crd["spec"]["versions"].as_array().at(0)["schema"]["openAPIV3Schema"];
  const Value& spec = root["properties"]["spec"];
  CHECK(spec["properties"]["labels"]["x-kubernetes-map-type"] == Value("atomic"));
  CHECK(spec["properties"]["farmer"]["x-kubernetes-validations"].as_array().at(0)["rule"] ==
        Value("self == oldSelf"));
  CHECK(spec["x-kubernetes-validations"].as_array().at(1)["rule"] ==
        Value("has(self.__namespace__) == has(oldSelf.__namespace__)"));
}

TEST_CASE("no CRD is made of what cannot be one") {
  CHECK(absl::IsInvalidArgument(MakeCrd<core::v1::ConfigMap>().status()));
  CHECK(absl::IsInvalidArgument(MakeCrd<orchards::Tree>().status()));
  CHECK(MessageOf(MakeCrd<Orchard>({.columns = {{"Rows", ".spec.rose"}}})) ==
        R"(error: the column "Rows" shows ".spec.rose", which is no field)");
}

TEST_CASE("installing a CRD whose names are taken fails, and does not wait") {
  Cluster cluster;
  const Client client(cluster.server().Connect());
  REQUIRE_OK(InstallCrd<Orchard>(TestContext(), client));
  Kind rival = KindOf<Orchard>();
  rival.plural = "groves";
  CHECK(absl::IsFailedPrecondition(InstallCrd(TestContext(), client, Ok(MakeCrd(rival)))));
}

}  // namespace
}  // namespace keelson::test
