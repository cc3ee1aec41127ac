// SPDX-License-Identifier: Apache-2.0
#include "absl/strings/numbers.h"
#include "keelson/meta/errors.h"
#include "keelson/rest/dialect.h"
#include "keelson/server/server.h"
#include "old_gizmo.pb.h"
#include "support/rest_client.h"

namespace keelson::test {
namespace {

using StoredGizmo = servertest::Gizmo;
using OldGizmo = servertest::old::Gizmo;
using servertest::old::Doodad;

const std::string kStoredGizmos = "/apis/example.com/v1/namespaces/a/gizmos";
const std::string kOldGizmos = "/apis/example.com/v1beta1/namespaces/a/gizmos";
const std::string kDoodads = "/apis/example.com/v1alpha1/namespaces/a/doodads";

Resource<StoredGizmo> VersionedGizmos() {
  const Version<OldGizmo, StoredGizmo> old{
      .retyped = {"spec.size"},
      .from_stored =
          [](const StoredGizmo& from, OldGizmo& to) {
            to.mutable_spec()->set_size(std::to_string(from.spec().size()));
            return absl::OkStatus();
          },
      .to_stored =
          [](const OldGizmo& from, StoredGizmo& to) {
            int size = 0;
            if (!absl::SimpleAtoi(from.spec().size(), &size))
              return BadRequestError("spec.size is no number");
            to.mutable_spec()->set_size(size);
            return absl::OkStatus();
          },
      .defaults =
          [](OldGizmo& gizmo) {
            if (!gizmo.spec().has_size()) gizmo.mutable_spec()->set_size("7");
          }};
  return {.status_subresource = true,
          .fields = {{"spec.color", [](const StoredGizmo& gizmo) { return gizmo.spec().color(); }}},
          .versions = {old, Version<Doodad, StoredGizmo>{.renames = {{"paint", "spec.color"}},
                                                         .fields = {{"paint", "spec.color"}}}}};
}

TEST_CASE("every version of a resource shows the same objects") {
  const Server server = Ok(Server::Create({.resources = {VersionedGizmos()}}));
  const RestClient api(server.Connect());
  api.Create(kOldGizmos, "{metadata: {name: g}}");
  api.Create(kDoodads, "{metadata: {name: d}, paint: red}");

  CHECK(api.Get(kStoredGizmos + "/g")["spec"] == Yaml("{size: 7}"));
  CHECK(api.Get(kOldGizmos + "/d")["spec"] == Yaml("{size: '0'}"));
  CHECK(api.Get(kDoodads + "?fieldSelector=paint=red")["items"].as_array().size() == 1);
  CHECK(api.Post(kOldGizmos, "{metadata: {name: h}, spec: {size: big}}")["message"] ==
        "spec.size is no number");
  const Answer group = api.Get("/apis/example.com");
  CHECK(group["versions"].as_array().size() == 3);
  CHECK(group["preferredVersion"]["version"] == "v1");
}

TEST_CASE("a field selector follows a version's renames") {
  const Resource<StoredGizmo> gizmos{
      .fields = {{"spec.color", [](const StoredGizmo& gizmo) { return gizmo.spec().color(); }},
                 {"initial", [](const StoredGizmo& g) { return g.spec().color().substr(0, 1); }}},
      .versions = {Version<Doodad, StoredGizmo>{.renames = {{"paint", "spec.color"}}}}};
  const Server server = Ok(Server::Create({.resources = {gizmos}}));
  const RestClient api(server.Connect());
  api.Create(kDoodads, "{metadata: {name: a}, paint: red}");
  api.Create(kDoodads, "{metadata: {name: b}, paint: blue}");
  for (const char* selector : {"paint=red", "initial=b", "metadata.name=a"}) {
    CAPTURE(selector);
    CHECK(api.Get(kDoodads + "?fieldSelector=" + selector)["items"].as_array().size() == 1);
  }
  CHECK(api.Get(kDoodads + "?fieldSelector=size=1").code == 400);
}

TEST_CASE("no write through a version erases what that cannot show") {
  const Server server = Ok(Server::Create({.resources = {VersionedGizmos()}}));
  const RestClient api(server.Connect());
  const Value created =
      api.Create(kStoredGizmos, "{metadata: {name: g}, spec: {size: 1, color: red}}");
  const std::string url = kOldGizmos + "/g";
  const auto stored = [&api] { return api.Get(kStoredGizmos + "/g").body; };

  Value shown = api.Get(url).body;
  CHECK(api.Put(url, shown).code == 200);
  CHECK(stored() == created);
  shown.Ensure("spec").Ensure("size") = "2";
  CHECK(api.Put(url, shown).code == 200);
  CHECK(stored()["spec"] == Yaml("{size: 2, color: red}"));
  CHECK(api.MergePatch(url, "{spec: {size: '3'}}").code == 200);
  CHECK(stored()["spec"] == Yaml("{size: 3, color: red}"));
  CHECK(api.Send("PATCH", url + "?fieldManager=m&force=true",
                 Yaml("{apiVersion: example.com/v1beta1, kind: Gizmo, metadata: {name: g}, spec: "
                      "{size: '4'}}"),
                 "application/apply-patch+yaml")
            .code == 200);
  CHECK(api.MergePatch(url + "/status", "{status: {phase: Ready}}").code == 200);
  CHECK(api.MergePatch(kDoodads + "/g", "{metadata: {labels: {a: b}}}").code == 200);
  CHECK(stored()["spec"] == Yaml("{size: 4, color: red}"));
  CHECK(stored()["status"]["phase"] == "Ready");
}

TEST_CASE("a version whose fields do not fit is refused when the server is made") {
  const VersionDefinition versions[] = {
      Version<OldGizmo, StoredGizmo>{},
      Version<Doodad, StoredGizmo>{.renames = {{"paint", "spec.colour"}}},
      Version<Doodad, OldGizmo>{}};
  for (const VersionDefinition& version : versions) {
    const Resource<StoredGizmo> gizmos{.versions = {version}};
    CHECK(absl::IsInvalidArgument(Server::Create({.resources = {gizmos}}).status()));
  }
}

// Gives `dialect` to the doodads.
absl::StatusOr<Server> ServerWithDialect(const rest::Dialect& dialect, bool status_too) {
  const auto extend = [shared = std::make_shared<const rest::Dialect>(dialect),
                       status_too](Assembly& assembly) {
    for (rest::Route& route : assembly.routes) {
      if (route.resource.plural == "doodads" && (status_too || route.subresource.empty()))
        route.dialect = shared;
    }
    return absl::OkStatus();
  };
  return Server::Create({.resources = {VersionedGizmos()}, .extensions = {extend}});
}

TEST_CASE("a version of one's own can have a dialect, if all its routes share it") {
  const rest::Dialect dialect{.namespace_in_query = true, .labels_parameter = "having"};
  CHECK(absl::IsInvalidArgument(ServerWithDialect(dialect, /*status_too=*/false).status()));
  const Server server = Ok(ServerWithDialect(dialect, /*status_too=*/true));
  const RestClient api(server.Connect());
  const std::string doodads = "/apis/example.com/v1alpha1/doodads?namespace=a";

  api.Create(doodads, "{metadata: {name: d}, paint: red}");
  CHECK(api.Get(kStoredGizmos + "/d")["spec"]["color"] == "red");
  CHECK(api.Get(doodads)["items"].as_array().size() == 1);
  CHECK(api.Get(doodads + "&having=a")["items"] == Value::Array());
  CHECK(RestClient(server.Connect({.name = "u"})).Get(doodads)["details"]["kind"] == "gizmos");
}

}  // namespace
}  // namespace keelson::test
