// SPDX-License-Identifier: Apache-2.0
#include "crd_types/tool.h"

#include <filesystem>

#include "keelson/base/json.h"
#include "keelson/base/yaml.h"

namespace keelson::test {
namespace {

constexpr char kLampCrd[] = R"(apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: lamps.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Lamp, plural: lamps}
  versions:
  - name: v1
    served: true
    schema:
      openAPIV3Schema: {type: object, properties: {spec: {type: string}}}
)";

std::string LampWith(const std::string& from, const std::string& to) {
  REQUIRE_THAT(kLampCrd, Contains(from));
  return absl::StrReplaceAll(kLampCrd, {{from, to}});
}

// The two files, or else what was said.
std::string TypesOfText(const std::string& manifest, std::vector<std::string> options = {}) {
  const TempDir folder;
  std::ofstream(folder / "crds.yaml", std::ios::binary) << manifest;
  options.push_back(folder / "crds.yaml");
  const Outcome outcome = GenerateTypes(folder, options);
  if (outcome.ok) return TextOfFile(folder / "types.crds.proto") + TextOfFile(folder / "types.h");
  CHECK(!std::filesystem::exists(folder / "types.crds.proto"));
  return absl::StrReplaceAll(outcome.output, {{folder / "", ""}});
}

TEST_CASE("a CRD gives the same types however its file is written") {
  const std::string crd = kLampCrd;
  const std::string types = TypesOfText(crd);
  REQUIRE_THAT(types, Contains("namespace example_com::v1 {\nusing Lamp = "));
  const std::string json = ToJson(Ok(ParseYaml(crd)));
  std::string utf16 = "\xFF\xFE";
  for (const char c : crd) utf16 += {c, '\0'};
  Value bare = Ok(ParseYaml(crd));
  bare.mutable_map().Erase("kind");
  bare.mutable_map().Erase("apiVersion");

  CHECK(TypesOfText("\xEF\xBB\xBF" + absl::StrReplaceAll(crd, {{"\n", "\r\n"}})) == types);
  CHECK(TypesOfText(utf16) == types);
  CHECK(TypesOfText(R"({"kind": "Namespace"})" + json) == types);
  CHECK(TypesOfText("---\n# Nothing.\n---\nPulled: chart\n---\n" + crd + "---\n") == types);
  CHECK(TypesOfText("{kind: List, items: [null, " + json + "]}") == types);
  CHECK(TypesOfText("{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinitionList, "
                    "items: [" +
                    ToJson(bare) + "]}") == types);
}

TEST_CASE("a CRD that cannot be typed is refused, with its file, its name and the path") {
  const std::string lamp = R"(error: crds.yaml: CRD "lamps.example.com": )";
  const std::string root = lamp + "spec.versions[0].schema.openAPIV3Schema";
  const auto with_spec = [](const std::string& schema) {
    return TypesOfText(LampWith("{type: string}", schema));
  };
  const std::string spec = root + ".properties[spec]";

  CHECK_THAT(with_spec("{}"), Contains(spec + ".type: not structural"));
  CHECK_THAT(with_spec("null"), Contains(spec + ": a schema is required"));
  CHECK_THAT(with_spec("{type: text}"), Contains(spec + R"(.type: "text" is not)"));
  CHECK_THAT(with_spec("{type: [string, 'null']}"), Contains(spec + ".type: must be of type"));
  CHECK_THAT(with_spec("{type: array}"), Contains(spec + ".items: not structural"));
  CHECK_THAT(with_spec("{type: array, items: [{}]}"), Contains(spec + ".items: must be of type"));
  CHECK_THAT(with_spec("{$ref: '#/a'}"), Contains(spec + ".$ref: not structural"));
  CHECK_THAT(with_spec("{type: string, oneOf: [{type: string}]}"),
             Contains(spec + ".oneOf[0].type: not structural"));
  CHECK_THAT(with_spec("{type: object, properties: {a: {type: string}}, "
                       "additionalProperties: {type: string}}"),
             Contains(spec + ".additionalProperties: not structural"));
  CHECK_THAT(TypesOfText(LampWith("{type: object,", "{type: object, not: {properties: {a: {}}},")),
             Contains(root + ".not.properties[a]: not structural"));
  CHECK_THAT(TypesOfText(LampWith("{type: object,", "{type: string,")),
             Contains(root + ".type: not structural"));
  CHECK_THAT(TypesOfText(LampWith("schema:", "other:")), Contains(root + ": a schema is required"));
  CHECK_THAT(TypesOfText(LampWith("k8s.io/v1", "k8s.io/v1beta1")), Contains(lamp + "apiVersion: "));
  CHECK_THAT(TypesOfText(LampWith("Namespaced", "Global")), Contains(lamp + "spec.scope: "));
  CHECK_THAT(TypesOfText(LampWith("kind: Lamp,", "")), Contains(lamp + "spec.names.kind: "));
  CHECK_THAT(TypesOfText(kLampCrd + std::string("---\n") + kLampCrd),
             Contains(lamp + "spec.names.kind: duplicate"));
  CHECK_THAT(TypesOfText(kLampCrd + std::string("  - name: v1\n")),
             Contains(lamp + "spec.versions[1].name: duplicate"));
}

TEST_CASE("a file with nothing to type is refused") {
  CHECK(TypesOfText("") == "error: crds.yaml: there is no CustomResourceDefinition\n");
  CHECK_THAT(TypesOfText("kind: Namespace"), Contains("there is no CustomResourceDefinition"));
  CHECK_THAT(TypesOfText(LampWith("served: true", "served: false")), Contains("is served"));
  const std::string malformed = TypesOfText(LampWith("scope: Namespaced", "scope: a: b"));
  CHECK_THAT(malformed, Contains("error: crds.yaml: ") && Contains("line 6"));
  CHECK_THAT(GenerateTypes(TempDir(), {"absent.yaml"}).output, Contains("absent.yaml"));
}

TEST_CASE("only the chosen kinds and versions are checked and typed") {
  const std::string broken = absl::StrReplaceAll(
      kLampCrd, {{"Lamp", "Bulb"}, {"lamps", "bulbs"}, {"{type: string}", "{}"}});
  const std::string both = kLampCrd + std::string("  - {name: v2, served: true}\n---\n") + broken;

  CHECK(TypesOfText(both, {"--kind=Lamp", "--version=v1"}) == TypesOfText(kLampCrd));
  CHECK(TypesOfText(both, {"--kind=Lamp.example.com", "--version=v1"}) == TypesOfText(kLampCrd));
  CHECK_THAT(TypesOfText(both, {"--kind=Lump"}),
             Contains(R"(kind "Lump"; there are: Bulb.example.com, Lamp.example.com)"));
  CHECK_THAT(TypesOfText(both, {"--kind=Lamp", "--version=v3"}),
             Contains(R"(version "v3"; there are: v1, v2)"));
}

}  // namespace
}  // namespace keelson::test
