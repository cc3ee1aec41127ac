// SPDX-License-Identifier: Apache-2.0
#include "keelson/controller/crd.h"

#include <string>

#include "keelson/api/core/v1/config.pb.h"
#include "keelson/client/api.h"
#include "orchard.pb.h"
#include "support/cluster.h"

namespace keelson::test {
namespace {

using orchards::Orchard;

const char* const kOrchards = "/apis/test.example.com/v1/namespaces/default/orchards";

std::string OrchardYaml(const std::string& spec) {
  return "{apiVersion: test.example.com/v1, kind: Orchard, metadata: {name: a}, spec: {" + spec +
         "}}";
}

TEST_CASE("an installed CRD serves its kind at once, with defaults, status and columns") {
  Cluster cluster;
  const Client client(cluster.server().Connect());
  const CrdOptions options{.status_subresource = true, .columns = {{"Rows", ".spec.rows"}}};
  REQUIRE_OK(InstallCrd<Orchard>(TestContext(), client, options));
  const std::string spec = R"(farmer: ann, soil: Sand, tags: [example.com/A], labels: {a: b},
      trees: [{name: a, grafts: [{name: b, grafts: [{name: c}]}]}], water: 2Ki, gate: north,
      pickers: {matchExpressions: [{key: a, operator: Exists}]}, season: 1h30m0s,
      planted: "2024-05-06T07:08:09Z", notes: {any: [thing]}, seal: AAE=, namespace: a.b)";
  CHECK(cluster.Create(kOrchards, OrchardYaml(spec))["spec"] ==
        Yaml("{rows: 3, fruit: Pear, " + spec + "}"));
  CHECK(Ok(Api<Orchard>(client, "default").Get(TestContext(), "a")).spec().rows() == 3);
  CHECK(cluster.Get(kOrchards + std::string("/a/status")).code == 200);
  const Value row = cluster.TableRow(kOrchards);
  CHECK(row["Rows"] == Value(3));
  CHECK(row["Age"].is_string());
  CHECK_OK(InstallCrd<Orchard>(TestContext(), client, options));
}

TEST_CASE("a generated CRD refuses what the fields' checks and types do") {
  Cluster cluster;
  REQUIRE_OK(InstallCrd<Orchard>(TestContext(), Client(cluster.server().Connect())));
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
      {"farmer: a, planted: today", "spec.planted"},
  };
  for (const auto& [spec, field] : cases) {
    const Answer answer = cluster.Post(kOrchards, OrchardYaml(spec));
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
