// SPDX-License-Identifier: Apache-2.0
#include "gizmo.pb.h"
#include "keelson/rules/field.h"
#include "keelson/server/server.h"
#include "support/rest_client.h"

namespace keelson::test {
namespace {

using servertest::Gizmo;

const std::string kGizmos = "/apis/example.com/v1/namespaces/a/gizmos";

Server GizmoServer() {
  const auto color = [](const Gizmo& gizmo) { return gizmo.spec().color(); };
  const Resource<Gizmo> gizmos{
      .status_subresource = true,
      .defaults =
          [](Gizmo& gizmo) {
            if (!gizmo.spec().has_color()) gizmo.mutable_spec()->set_color("grey");
          },
      .validate =
          [](const Gizmo& gizmo, FieldErrors& errors) {
            if (gizmo.spec().size() < 0)
              errors.Invalid("spec.size", gizmo.spec().size(), "too small");
          },
      .validate_update =
          [](const Gizmo& gizmo, const Gizmo& old, FieldErrors& errors) {
            if (gizmo.spec().color() != old.spec().color()) errors.Forbidden("spec.color", "fixed");
          },
      .columns = {{{"Color"}, color}},
      .fields = {{"spec.color", color}},
  };
  return Ok(Server::Create({.resources = {gizmos}}));
}

TEST_CASE("a declared resource is defaulted and validated by its hooks") {
  const Server server = GizmoServer();
  const RestClient api(server.Connect());

  CHECK(api.Post(kGizmos, "{metadata: {name: g}, spec: {size: -1}}").Causes() ==
        std::vector<std::string>{"Invalid spec.size"});
  Value gizmo = api.Create(kGizmos, "{metadata: {name: g}}");
  CHECK(gizmo["spec"] == Yaml("{color: grey}"));
  gizmo.Ensure("spec").Ensure("color") = "red";
  CHECK(api.Put(kGizmos + "/g", gizmo).Causes() ==
        std::vector<std::string>{"Forbidden spec.color"});
}

TEST_CASE("a declared resource's rules judge its writes, and those of its status") {
  const Resource<Gizmo> gizmos{.status_subresource = true,
                               .rules = {{.rule = "self.metadata.name.startsWith('g')"},
                                         {.at = "spec",
                                          .rule = "self.size < 9",
                                          .reason = "FieldValueForbidden",
                                          .field_path = ".size"},
                                         {.at = "status.phase",
                                          .rule = "oldSelf != 'Done' || self == 'Done'",
                                          .message = "done is done"}}};
  const Server server = Ok(Server::Create({.resources = {gizmos}}));
  const RestClient api(server.Connect());

  CHECK_THAT(api.Post(kGizmos, "{metadata: {name: x}}")["message"].as_string(),
             test::Contains("failed rule: self.metadata.name"));
  CHECK(api.Post(kGizmos, "{metadata: {name: g}, spec: {size: 9}}").Causes() ==
        std::vector<std::string>{"Forbidden spec.size"});
  api.Create(kGizmos, "{metadata: {name: g}, spec: {size: 8}}");
  CHECK(api.MergePatch(kGizmos + "/g/status", "{status: {phase: Done}}").code == 200);
  CHECK_THAT(api.MergePatch(kGizmos + "/g/status", "{status: {phase: New}}")["message"].as_string(),
             test::Contains("done is done"));
}

TEST_CASE("a server does not start with a rule that is wrong") {
  const auto problem = [](const cel::Rule& rule) {
    return MessageOf(Server::Create({.resources = {Resource<Gizmo>{.rules = {rule}}}}));
  };
  CHECK_THAT(problem({.at = "spec", .rule = "self.weight > 0"}),
             test::Contains("undefined field 'weight'"));
  CHECK_THAT(problem({.at = "spec.weight", .rule = "true"}), test::Contains("spec.weight"));
  CHECK_THAT(problem({.at = "spec.size", .rule = "self"}),
             test::Contains("must evaluate to a bool"));
  CHECK_THAT(problem({.rule = "has(self.metadata.labels)"}),
             test::Contains("undefined field 'labels'"));
}

TEST_CASE("a declared resource has its columns and selectable fields") {
  const Server server = GizmoServer();
  const RestClient api(server.Connect());
  api.Create(kGizmos, "{metadata: {name: g}, spec: {color: red}}");

  CHECK(api.TableRow(kGizmos)["Color"] == "red");
  CHECK(api.Get(kGizmos + "?fieldSelector=spec.color=red")["items"].as_array().size() == 1);
  CHECK(api.Get(kGizmos + "?fieldSelector=spec.color=blue")["items"].as_array().empty());
}

TEST_CASE("the object and its status are each written only through their own path") {
  const Server server = GizmoServer();
  const RestClient api(server.Connect());
  Value gizmo = api.Create(kGizmos, "{metadata: {name: g}, spec: {size: 1}, status: {phase: x}}");
  CHECK(gizmo["status"].is_null());

  gizmo.Ensure("spec").Ensure("size") = 2;
  gizmo.Ensure("status") = Yaml("{phase: Ready}");
  gizmo.Ensure("metadata").Ensure("labels") = Yaml("{a: b}");
  gizmo = api.Put(kGizmos + "/g/status", gizmo).body;
  CHECK(gizmo["spec"]["size"] == 1);
  CHECK(gizmo["status"]["phase"] == "Ready");
  CHECK(gizmo["metadata"]["labels"].is_null());
  CHECK(gizmo["metadata"]["generation"] == 1);

  gizmo.Ensure("spec").Ensure("size") = 3;
  gizmo.Ensure("status") = Yaml("{phase: Gone}");
  gizmo = api.Put(kGizmos + "/g", gizmo).body;
  CHECK(gizmo["spec"]["size"] == 3);
  CHECK(gizmo["status"]["phase"] == "Ready");
  CHECK(gizmo["metadata"]["generation"] == 2);
}

TEST_CASE("a write is prepared, then validated, and warned of only if it is valid") {
  const Resource<Gizmo> gizmos{
      .names = CheckDnsLabel,
      .write = {
          .prepare =
              [](Gizmo& gizmo, const Gizmo* old) {
                if (old != nullptr) gizmo.mutable_spec()->set_color(old->spec().color());
              },
          .validate =
              [](const Gizmo& gizmo, const Gizmo*, const rules::Field& root) {
                (root / "spec" / "color").OneOf(gizmo.spec().color(), {"red", "blue"});
              },
          .warn = [advice = std::string("gizmos are going away")](
                      const Gizmo&, const Gizmo*, const rest::Call& call) { call.Warn(advice); }},
      .status = {.validate = [](const Gizmo& gizmo, const Gizmo*, const rules::Field& root) {
        (root / "status" / "phase").Present(gizmo.status().phase());
      }}};
  const Server server = Ok(Server::Create({.resources = {gizmos}}));
  const RestClient api(server.Connect());

  const Answer refused = api.Post(kGizmos, "{metadata: {name: g}, spec: {color: green}}");
  CHECK(refused.Causes() == std::vector<std::string>{"NotSupported spec.color"});
  CHECK(refused.warnings.empty());
  CHECK(api.Post(kGizmos, "{metadata: {name: a.b}, spec: {color: red}}").Causes() ==
        std::vector<std::string>{"Invalid metadata.name"});
  CHECK(api.Post(kGizmos, "{metadata: {name: g}, spec: {color: red}}").warnings.size() == 1);
  CHECK(api.MergePatch(kGizmos + "/g", "{spec: {color: green}}")["spec"]["color"] == "red");
  CHECK(api.MergePatch(kGizmos + "/g/status", "{status: {phase: ''}}").Causes() ==
        std::vector<std::string>{"Required status.phase"});
}

TEST_CASE("a kind in the built-in style has a built-in kind's ways and its own table") {
  const Resource<Gizmo> gizmos{
      .style = ResourceStyle::kBuiltin,
      .create_on_update = true,
      .return_deleted = true,
      .raises_generation = SpecChanged<Gizmo>,
      .table = {
          {{"Size", "integer"}, [](const Gizmo& gizmo) { return gizmo.spec().size(); }},
          NameColumn(),
          {Wide("Timed"), [](const Gizmo&, absl::Time now) { return now > absl::UnixEpoch(); }}}};
  const Server server = Ok(Server::Create({.resources = {gizmos}}));
  const RestClient api(server.Connect());

  CHECK(api.Put(kGizmos + "/g", Yaml("{metadata: {name: g}, spec: {size: 1}}")).code == 201);
  const Answer replaced = api.Put(kGizmos + "/g", Yaml("{metadata: {name: g}, spec: {size: 2}}"));
  CHECK(replaced["metadata"]["generation"] == 2);
  CHECK(api.TableRow(kGizmos) == Yaml("{Size: 2, Name: g, Timed: true}"));
  CHECK(api.Delete(kGizmos + "/g")["kind"] == "Gizmo");
}

TEST_CASE("hooks and columns can be set after the declaration, and an empty hook is left out") {
  Resource<Gizmo> gizmos;
  gizmos.defaults = std::function<void(Gizmo&)>();
  gizmos.validate = static_cast<void (*)(const Gizmo&, FieldErrors&)>(nullptr);
  gizmos.columns.push_back({.heading = {"Specified"}, .cell = &Gizmo::has_spec});
  const Server server = Ok(Server::Create({.resources = {gizmos}}));
  const RestClient api(server.Connect());

  api.Create(kGizmos, "{metadata: {name: g}, spec: {size: 1}}");
  CHECK(api.TableRow(kGizmos)["Specified"] == true);
}

TEST_CASE("a resource that is declared twice is refused") {
  CHECK_FALSE(Server::Create({.resources = {Resource<Gizmo>(), Resource<Gizmo>()}}).ok());
}

}  // namespace
}  // namespace keelson::test
