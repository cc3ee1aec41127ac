// SPDX-License-Identifier: Apache-2.0
#include <filesystem>
#include <fstream>
#include <sstream>

#include "keelson/controller/crd.h"
#include "server/declared/kiln_hosts.h"
#include "server/declared/wheel.pb.h"

namespace keelson::test {
namespace {

using wheels::OldWheel;
using wheels::Wheel;
using Causes = std::vector<std::string>;

const std::string kRehearsedCrds =
    "/apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All";
const std::string kWheels = "/apis/declared.example.com/v1/namespaces/a/wheels";
const std::string kOldWheels = "/apis/declared.example.com/v1beta1/namespaces/a/wheels";

TEST_CASE("a resource with no members has all that its file declares, in either style") {
  const ResourceStyle style = GENERATE(ResourceStyle::kCustom, ResourceStyle::kBuiltin);
  const Server server = Ok(Server::Create({.resources = {Resource<Wheel>{.style = style}}}));
  const RestClient api(server.Connect());
  const auto causes = [&](const std::string& spec) {
    return api.Post(kWheels, "{metadata: {name: w}, spec: " + spec + "}").Causes();
  };
  CHECK(causes("{maker: A}") == Causes{"Invalid spec.maker"});
  CHECK(causes("{replicas: 7}") == Causes{"Invalid spec.replicas"});
  CHECK(causes("{heads: [{}, {}, {}]}") == Causes{"Invalid <nil>", "TooMany spec.heads"});
  api.Create(kWheels, "{metadata: {name: w}, spec: {maker: ann}}");

  CHECK(api.MergePatch(kWheels + "/w/status", "status: {replicas: 2}").code == 200);
  CHECK(api.MergePatch(kWheels + "/w/scale", "spec: {replicas: 3}")["status"]["replicas"] == 2);
  CHECK(api.MergePatch(kWheels + "/w/scale", "spec: {replicas: 7}").code == 422);
  CHECK(api.Get(kOldWheels + "/w/scale")["spec"]["replicas"] == 3);
  CHECK(api.TableRow(kWheels)["Maker"] == "ann");
  CHECK(api.Get(kWheels + "?fieldSelector=spec.maker=bo")["items"] == Value::Array());
  CHECK(api.Get(kOldWheels + "?fieldSelector=spec.brand=ann")["items"].as_array().size() == 1);
  CHECK_THAT(api.Get(kOldWheels).warnings.at(0), Contains("use v1"));
  CHECK(api.Get("/apis/declared.example.com")["versions"].as_array().size() == 2);

  CHECK_THAT(ToJson(api.Get("/apis/declared.example.com/v1").body), Contains("wheels/scale"));
  const Value schemas =
      api.Get("/openapi/v3/apis/declared.example.com/v1")["components"]["schemas"];
  CHECK(schemas.Find("io.k8s.api.autoscaling.v1.Scale") != nullptr);
  CHECK(schemas["wheels.Wheel"]["description"] == "Turns clay.");
}

TEST_CASE("a declared version is judged by its own schema, and by the stored one's hooks") {
  const Resource<Wheel> resource{.validate =
                                     [](const Wheel& wheel, FieldErrors& errors) {
                                       if (wheel.spec().maker() == "nobody")
                                         errors.Forbidden("spec.maker", "unknown");
                                     },
                                 .write = {.prepare = [](Wheel& wheel, const Wheel*) {
                                   if (wheel.spec().heads().empty())
                                     wheel.mutable_spec()->add_heads()->set_diameter(30);
                                 }}};
  const Server server = Ok(Server::Create({.resources = {resource}}));
  const RestClient api(server.Connect());
  CHECK(api.Post(kOldWheels, "{metadata: {name: w}, spec: {}}").Causes() ==
        Causes{"Required spec.brand"});
  CHECK(api.Post(kOldWheels, "{metadata: {name: w}, spec: {brand: nobody}}").Causes() ==
        Causes{"Forbidden spec.maker"});
  CHECK(api.Create(kOldWheels, "{metadata: {name: w}, spec: {brand: ann}}")["spec"] ==
        Yaml("{brand: ann, count: 1, heads: [{width: 30}]}"));
  CHECK(api.Get(kWheels + "/w")["spec"] ==
        Yaml("{maker: ann, replicas: 1, heads: [{diameter: 30}]}"));
  CHECK(api.TableRow(kOldWheels)["Maker"] == "ann");

  REQUIRE(api.MergePatch(kWheels + "/w", "spec: {tilt: 0.5}").code == 200);
  Value shown = api.Get(kOldWheels + "/w").body;
  shown.Ensure("spec").Ensure("brand") = "bo";
  CHECK(api.Put(kOldWheels + "/w", shown).code == 200);
  CHECK(api.MergePatch(kOldWheels + "/w/scale", "spec: {replicas: 2}").code == 200);
  CHECK(api.MergePatch(kOldWheels + "/w/status", "status: {replicas: 2}").code == 200);
  const Answer stored = api.Get(kWheels + "/w");
  CHECK(stored["spec"] == Yaml("{maker: bo, replicas: 2, heads: [{diameter: 30}], tilt: 0.5}"));
  CHECK(stored["metadata"]["annotations"].is_null());
  CHECK(stored["metadata"]["generation"] == 4);
  CHECK(api.Delete(kOldWheels + "/w").code == 200);
}

TEST_CASE("a given version takes the place of the declared one") {
  const Version<OldWheel, Wheel> old{.defaults = [](OldWheel&) {}};
  const std::vector<VersionDefinition> versions = VersionsOf(KindOf<Wheel>(), {old});
  REQUIRE(versions.size() == 2);
  CHECK(versions[0].defaults != nullptr);
  CHECK(versions[1].kind.gvk.version == "v1alpha1");
}

TEST_CASE("a hook's edit changes only its own part of the JSON, and hides no wrong value") {
  const Resource<Kiln> resource{.defaults = [](Kiln& kiln) {
    if (!kiln.spec().has_glaze()) kiln.mutable_spec()->set_glaze("ash");
    for (auto& pot : *kiln.mutable_spec()->mutable_pots()) pot.set_size(3);
  }};
  const Server server = Ok(Server::Create({.resources = {resource}}));
  const RestClient api(server.Connect());
  const std::string same =
      "potter: a, burners: 1, fuel: Gas, vented: false, cones: [], power: 1000m";
  const auto post = [&](const std::string& more) {
    return api.Send("POST", kKilns, KilnOf("k", Yaml("{" + same + ", " + more + "}")));
  };
  CHECK(post("glaze: 5").Causes() == Causes{"Invalid <nil>", "TypeInvalid spec.glaze"});
  CHECK(post("pots: [{name: a}]")["spec"] ==
        Yaml("{" + same + ", glaze: ash, pots: [{name: a, size: 3}]}"));
}

TEST_CASE("what passes the schema and does not fit the message is refused") {
  const Server server = Ok(Server::Create({.resources = {Resource<Kiln>()}}));
  const Value spec = Yaml("{potter: a, survey: {rounded: 9007199254740993}}");
  CHECK(RestClient(server.Connect()).Send("POST", kKilns, KilnOf("k", spec)).Causes() ==
        Causes{"Invalid spec.survey"});
}

TEST_CASE("options add columns to those declared, and replace one of the same name") {
  const Unstructured crd = KilnCrd({.columns = {{"Potter", ".spec.fuel"}, {"Heat", ".spec.heat"}}});
  std::string names;
  for (const Value& column :
       crd["spec"]["versions"].as_array()[0]["additionalPrinterColumns"].as_array()) {
    names += column["name"].as_string() + ":" + column["type"].as_string() + " ";
  }
  CHECK(names == "Burners:integer Hot:string Potter:string Heat:number Age:date ");

  const Resource<Wheel> resource{.columns = {{{"Maker"}, [](const Wheel&) { return "mine"; }}}};
  const Server server = Ok(Server::Create({.resources = {resource}}));
  const RestClient api(server.Connect());
  api.Create(kWheels, "{metadata: {name: w}}");
  CHECK(api.TableRow(kWheels)["Maker"] == "mine");
}

TEST_CASE("a CRD whose versions differ needs a conversion webhook") {
  CHECK_THAT(MessageOf(MakeCrd<Wheel>()), Contains("v1beta1 differs in .spec.brand"));
  CHECK_THAT(MessageOf(MakeCrd<Kiln>()), Contains("v1beta1 differs in .spec.bricks"));
  CHECK_THAT(MessageOf(MakeCrd<Wheel>({.conversion = {.service_name = "a"}})),
             Contains("needs a namespace"));
  CHECK_THAT(MessageOf(MakeCrd<Wheel>({.conversion = {.url = "http://a"}})), Contains("https"));
  const Unstructured crd =
      Ok(MakeCrd<Wheel>({.conversion = {.url = "https://a:1", .ca_bundle = "abc"}}));
  CHECK(crd["spec"]["conversion"]["webhook"]["clientConfig"] ==
        Yaml("{url: 'https://a:1/convert', caBundle: YWJj}"));
}

TEST_CASE("a cluster takes selectable fields only where it keeps the schema", "[real]") {
  FOR_EACH_CLUSTER(cluster);
  Value crd = ToValue(KilnCrd());
  Value::Array& versions = crd.Ensure("spec").Ensure("versions").mutable_array();
  const auto rehearse = [&] {
    return RestClient(cluster.transport()).Send("POST", kRehearsedCrds, crd);
  };
  versions[1].Ensure("selectableFields") = versions[0]["selectableFields"];
  CHECK(rehearse().Causes() == Causes{"Invalid spec.selectableFields"});
  versions[1].Ensure("selectableFields") = Yaml("[{jsonPath: .kind}, {jsonPath: .spec.potter}]");
  CHECK(rehearse().code == 201);
  versions[1].Ensure("schema") = versions[0]["schema"];
  CHECK(rehearse().Causes() == Causes{"Invalid spec.versions[0].selectableFields",
                                      "Invalid spec.versions[1].selectableFields"});
}

TEST_CASE("the build writes the CRD that MakeCrd gives, and a cluster accepts it", "[real]") {
  // The file lies beside this program.
  std::ostringstream text;
  text << std::ifstream(
              std::filesystem::read_symlink("/proc/self/exe").replace_filename("wheels.yaml"))
              .rdbuf();
  const Value written = Yaml(text.str());
  const CrdOptions options{
      .conversion = {.service_namespace = "pottery", .service_name = "operator", .port = 9443},
      .annotations = {{"cert-manager.io/inject-ca-from", "pottery/webhook"}}};
  CHECK(written == ToValue(Ok(MakeCrd<Wheel>(options))));
  CHECK(written["spec"]["versions"].as_array().at(0)["schema"]["openAPIV3Schema"]["description"] ==
        "Turns clay.");

  FOR_EACH_CLUSTER(cluster);
  const Answer answer = RestClient(cluster.transport()).Send("POST", kRehearsedCrds, written);
  INFO(answer.body);
  CHECK(answer.code == 201);
}

TEST_CASE("a CRD does not publish a key that shares its authority's file") {
  const std::string pem =
      std::string("-----BEGIN CERTIFICATE-----\n-----END CERTIFICATE-----\n") +
      GENERATE("-----BEGIN PRIVATE KEY-----\n", "-----BEGIN EC PRIVATE KEY-----\n");
  CHECK_THAT(MessageOf(MakeCrd<Wheel>({.conversion = {.url = "https://a:1", .ca_bundle = pem}})),
             Contains("holds a private key"));
}

}  // namespace
}  // namespace keelson::test
