// SPDX-License-Identifier: Apache-2.0
#include <concepts>
#include <string>

#include "awkward_types.h"
#include "crd_types/tool.h"
#include "keelson/base/json.h"
#include "keelson/base/yaml.h"
#include "keelson/client/api.h"
#include "keelson/client/manifest.h"
#include "keelson/controller/conditions.h"
#include "keelson/controller/owner.h"
#include "keelson/controller/status.h"
#include "keelson/meta/int_or_string.h"
#include "keelson/meta/quantity.h"
#include "keelson/runtime/descriptions.h"
#include "keelson/runtime/encoding.h"
#include "keelson/testing/env.h"
#include "support/test_cluster.h"

namespace keelson::test {
namespace {

namespace parts = odd_parts_example_com::v1;
using parts::Gadget;
using x3d_example_com::v1::AllowList;
using x3d_example_com::v1::Swap;

static_assert(std::same_as<parts::GadgetSpecIssuerRef, parts::GadgetSpecBackupRef>);
static_assert(
    std::same_as<parts::GadgetSpecIssuerRef, odd_parts_example_com::v1beta1::GadgetSpecIssuerRef>);
static_assert(!std::same_as<parts::GadgetSpecIssuerRef, parts::GadgetSpecIssuerRef2>);

constexpr char kAwkwardGadget[] = R"(
apiVersion: odd-parts.example.com/v1
kind: Gadget
metadata: {name: a}
spec:
  hosts: []
  size: 9007199254740993
  mode: ""
  enabled: false
  tags: []
  ratio: 9007199254740993
  weights: [0, 0.1, 9007199254740995]
  scores: {a: 1e-7, b: -9007199254740993}
  notAfter: "2030-01-02T03:04:05.120+01:00"
  key: "aGl="
  port: 5000000000
  limits: {cpu: "0.5", gpus: 1, memory: 8589934592, odd: "1e1.5", tiny: "1e-12"}
  issuerRef: {}
  note: null
  maybeList: ["", null, a]
  maybeRefs: [null, {}, {kind: Issuer, apiVersion: v1}]
  maybeMap: {a: 0, b: null}
  choice: {picked: null}
  matrix: [[], [1, 9007199254740993]]
  routes: {a: [], b: [{name: ""}]}
  nested: {a: {}, b: {c: false}}
  anyValues: {a: 1, b: [], c: {}}
  anything: null
  marker: {}
  plugin: {name: a, big: 9223372036854775807, none: null, deep: {list: [{}, []]}}
  plugins: [{name: a, extra: 1}]
  resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {}}
  job: {apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {image: i}}
  template: {metadata: {labels: {}}}
  selector: {matchLabels: {}, matchExpressions: [{key: a, operator: Exists, values: []}]}
  names: {fooBar: a, foo_bar: b, FooBar: c, foo-bar: d, 名前: e, 'say "hi"\': f, "[x]": g}
status:
  conditions:
  - {type: A, status: "True", reason: R, message: "", observedGeneration: 0,
     lastTransitionTime: "2030-01-02T03:04:05.5+02:00"}
  - {type: B, status: "True", reason: R, message: m, lastTransitionTime: "0001-01-01T00:00:00Z"}
  oldConditions: [{type: A, severity: Info, lastTransitionTime: "2030-01-02t03:04:05z"}]
)";

std::string InstallManifest() {
  return TextOfFile(FromCtest("KEELSON_SOURCE") + "/test/crd_types/install.yaml");
}

testing::Env EnvWithCrds() {
  const std::string folder = FromCtest("KEELSON_SOURCE") + "/test/crd_types/";
  return testing::Env({.manifests = {folder + "install.yaml", folder + "more"}});
}

Gadget GadgetOf(const std::string& yaml) {
  return Ok(Decode(yaml, Format::kYaml, KindOf<Gadget>())).As<Gadget>();
}

TEST_CASE("a generated message writes all that it has read") {
  const Value given = Ok(ParseYaml(kAwkwardGadget));
  DecodeReport report;
  const Object read = Ok(Decode(ToJson(given), Format::kJson, KindOf<Gadget>(), &report));

  CHECK(report.unknown_fields.empty());
  CHECK(ToJson(ToValue(read)) == ToJson(given));
  CHECK(ToJson(ValueAsSet(read)) == ToJson(given));
  for (const Format format : {Format::kJson, Format::kYaml}) {
    const Object again = Ok(Decode(Ok(Encode(read, format)), format, KindOf<Gadget>()));
    CHECK(ToJson(ToValue(again)) == ToJson(given));
  }
}

TEST_CASE("a typed read and update changes only what was edited") {
  FOR_EACH_CLUSTER(cluster);
  const Context ctx = TestContext();
  REQUIRE_OK(ApplyManifest(ctx, cluster.client(), InstallManifest()));
  const Api<Unstructured> raw(cluster.client(), KindOf<Gadget>(), cluster.namespace_name());
  const Value given = Ok(ParseYaml(kAwkwardGadget));
  Unstructured stored =
      Ok(raw.Create(ctx, Ok(FromValue(given, raw.untyped().kind())).As<Unstructured>()));
  stored.mutable_content().Ensure("status") = given["status"];
  Value expected = Ok(raw.UpdateStatus(ctx, stored)).content();
  REQUIRE(ToJson(expected["spec"]) == ToJson(given["spec"]));

  const Api<Gadget> gadgets(cluster.client(), cluster.namespace_name());
  Gadget gadget = Ok(gadgets.List(ctx)).items.at(0);
  gadget.mutable_spec()->set_mode("Fast");
  REQUIRE_OK(gadgets.UpdateStatus(ctx, Ok(gadgets.Update(ctx, gadget)).object));

  expected.Ensure("spec").Ensure("mode") = "Fast";
  CHECK(ToJson(Ok(raw.Get(ctx, "a")).content()) == ToJson(expected));
}

TEST_CASE("the fields have the types and the names that the guide gives") {
  const Gadget gadget = GadgetOf(kAwkwardGadget);
  const parts::GadgetSpec& spec = gadget.spec();
  CHECK(spec.size() == 9007199254740993);
  CHECK((spec.has_enabled() && !spec.has_note()));
  CHECK(spec.not_after() == "2030-01-02T03:04:05.120+01:00");
  CHECK(ToString(spec.port()) == "5000000000");
  CHECK(Ok(Quantity::From(spec.limits().at("cpu"))) == Quantity::FromMilli(500));
  CHECK(!spec.maybe_list(1).has_value());
  CHECK(spec.matrix(1).items(0) == 1);
  CHECK(spec.nested().at("b").items().contains("c"));
  CHECK(spec.job().metadata().name() == "j");
  CHECK(spec.selector().GetDescriptor() == meta::v1::LabelSelector::descriptor());
  CHECK(gadget.status().conditions(0).GetDescriptor() == meta::v1::Condition::descriptor());
  CHECK(FindCondition(gadget.status().old_conditions(), "A")->severity() == "Info");
  CHECK(spec.names().foo_bar() == "a");
  CHECK(DescriptionOf(SchemaOf(*Gadget::descriptor())) == "A thing of many parts.");
  CHECK(KindOf<Gadget>().short_names == std::vector<std::string>{"gd"});

  const auto property_of = [&](const char* field) {
    const auto* found = parts::GadgetSpecNames::descriptor()->FindFieldByName(field);
    return found == nullptr ? "" : std::string(found->json_name());
  };
  CHECK(property_of("foo_bar_2") == "FooBar");
  CHECK(property_of("x_size_") == "xSize");
  CHECK(property_of("pool_size") == "poolSize");
  CHECK(property_of("release_name_") == "releaseName");
  CHECK(property_of("linux_") == "linux");
  CHECK(property_of("x3d") == "3d");
  CHECK(property_of("cluster_ips") == "clusterIPs");
  CHECK(property_of("ipv6_address") == "IPv6Address");
  CHECK(property_of("gateway_http_route") == "gatewayHTTPRoute");
  CHECK(property_of("example_com_tier") == "example.com/tier");
}

TEST_CASE("an edit replaces what was kept in its place") {
  Gadget gadget = GadgetOf(kAwkwardGadget);
  parts::GadgetSpec& spec = *gadget.mutable_spec();
  spec.set_note("set");
  spec.add_tags("one");
  spec.set_ratio(2);
  spec.set_weights(2, 3);
  spec.mutable_port()->set_str_val("http");
  spec.mutable_limits()->at("cpu").set_text("2");
  spec.mutable_maybe_refs(0)->set_name("first");
  spec.clear_plugin();
  SetCondition(*gadget.mutable_status()->mutable_old_conditions(), {"A", true},
               absl::FromUnixSeconds(60));

  const Value json = ToValue(gadget);
  const Value edited = Ok(ParseYaml(R"({note: set, tags: [one], ratio: 2, weights: [0, 0.1, 3],
      port: http, maybeRefs: [{name: first}, {}, {kind: Issuer, apiVersion: v1}], plugin: null})"));
  for (const auto& [key, value] : edited.as_map()) CHECK(json["spec"][key] == value);
  CHECK(json["spec"]["limits"]["cpu"] == Value("2"));
  CHECK(json["status"]["oldConditions"].as_array()[0]["lastTransitionTime"] ==
        Value("1970-01-01T00:01:00Z"));
}

TEST_CASE("what a field cannot say is set through the JSON form") {
  parts::GadgetSpec spec;
  Value json = ToValue(spec);
  json.Ensure("tags") = Value::Array();
  json.Ensure("note") = nullptr;
  const absl::Status status = FromValue(json, spec);

  CHECK_OK(status);
  CHECK(ToJson(spec) == R"({"hosts":[],"note":null,"tags":[]})");
}

TEST_CASE("a write has its required lists and nulls, and an apply only what was set") {
  Gadget gadget;
  gadget.mutable_spec()->mutable_choice();

  CHECK(ToJson(ToValue(gadget)["spec"]) == R"({"choice":{"picked":null},"hosts":[]})");
  CHECK(ToJson(ValueAsSet(gadget)["spec"]) == R"({"choice":{}})");
  CHECK(ToValue(AllowList()).Find("items") == nullptr);
}

TEST_CASE("a strict reader names what the schema does not allow") {
  DecodeReport report;
  REQUIRE_OK(Decode("{spec: {szie: 1, plugin: {any: 1}}, metadata: {nmae: a}}", Format::kYaml,
                    KindOf<Gadget>(), &report));
  CHECK(report.unknown_fields == std::vector<std::string>{"metadata.nmae", "spec.szie"});
  for (const std::string field : {"size: big", "port: true", "limits: {cpu: lots}"}) {
    CHECK_THAT(MessageOf(Decode("spec: {" + field + "}", Format::kYaml, KindOf<Gadget>())),
               Contains("error: spec." + field.substr(0, 4)));
  }
}

TEST_CASE("what was kept does not reach the JSON of a message that is not lossless") {
  const meta::v1::LabelSelector selector =
      GadgetOf("spec: {selector: {matchLabels: {}, newer: 1}}").spec().selector();
  CHECK(ToJson(selector) == "{}");
}

TEST_CASE("the fields and values of a newer CRD survive an update") {
  const testing::Env env;
  env.Apply(absl::StrReplaceAll(
      InstallManifest(),
      {{"Slow,", "Slow, Warp,"},
       {"port: {type: integer}", "port: {type: integer}, tls: {type: boolean}"}}));
  const Context ctx = env.context();
  const Api<Gadget> gadgets(env.client(), "default");
  Gadget gadget = GadgetOf(
      "{metadata: {name: a}, spec: {mode: Warp, listeners: [{name: a}, {name: b, tls: true}]}}");
  REQUIRE_OK(gadgets.Create(ctx, gadget));

  gadget = Ok(gadgets.Get(ctx, "a"));
  gadget.mutable_spec()->mutable_listeners()->DeleteSubrange(0, 1);
  REQUIRE_OK(gadgets.Update(ctx, gadget));

  const Api<Unstructured> raw(env.client(), KindOf<Gadget>(), "default");
  const Value spec = Ok(raw.Get(ctx, "a"))["spec"];
  CHECK(ToJson(spec["listeners"]) == R"([{"name":"b","tls":true}])");
  CHECK(spec["mode"] == Value("Warp"));
}

TEST_CASE("an apply claims only the fields that were set") {
  const testing::Env env = EnvWithCrds();
  const Context ctx = env.context();
  const Api<Gadget> gadgets(env.client(), "default");
  REQUIRE_OK(gadgets.Apply(ctx, GadgetOf("{metadata: {name: a}, spec: {hosts: [h], size: 0}}"),
                           {.manager = "first"}));

  odd_parts_example_com::v1::Gadget gadget;
  gadget.mutable_metadata()->set_name("a");
  gadget.mutable_spec()->mutable_issuer_ref()->set_name("letsencrypt");
  const absl::StatusOr<Gadget> applied = gadgets.Apply(ctx, gadget);

  CHECK(ToJson(Ok(applied).spec()) ==
        R"({"enabled":true,"hosts":["h"],"issuerRef":{"name":"letsencrypt"},"note":"none",)"
        R"("size":0,"tags":["new"]})");
  const Api<odd_parts_example_com::v1beta1::Gadget> older(env.client(), "default");
  CHECK(Ok(older.Get(ctx, "a")).spec().issuer_ref().name() == "letsencrypt");
}

TEST_CASE("a controller reconciles one generated kind and owns another") {
  testing::Env env = EnvWithCrds();
  const Client client = env.client();
  const auto reconcile = [client](const Context& ctx, const Gadget& g) -> absl::StatusOr<Next> {
    Swap swap;
    swap.mutable_metadata()->set_name(g.metadata().name());
    swap.mutable_spec()->set_raw(R"({"any":[1]})");
    KEELSON_RETURN_IF_ERROR(ApplyOwned(ctx, client, g, swap).status());
    KEELSON_RETURN_IF_ERROR(EditStatus(ctx, client, g, [&](parts::GadgetStatus& status) {
      SetCondition(*status.mutable_conditions(), {"Ready", true, "Made"}, absl::UnixEpoch());
    }));
    return Next::OnChange();
  };
  env.Start(Controller<Gadget>("gadgets", {}, reconcile).Owns<Swap>());
  env.Create<Gadget>("{metadata: {name: a}, spec: {}}");

  REQUIRE_OK(env.Await<Gadget>({"default", "a"}, [](const Gadget& gadget) {
    return IsConditionTrue(gadget.status().conditions(), "Ready");
  }));
  REQUIRE_OK(Api<Swap>(client, "default").Delete(env.context(), "a"));
  CHECK(Ok(env.Await<Swap>({"default", "a"})).spec().raw() == R"({"any":[1]})");
}

}  // namespace
}  // namespace keelson::test
