// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/from_yaml.h"

#include <map>
#include <vector>

#include "keelson/api/core/v1/config.pb.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/base/yaml.h"
#include "keelson/meta/errors.h"
#include "support/check.h"

namespace keelson::test {
namespace {

std::string Datum(std::string_view yaml, YamlArguments arguments) {
  return Ok(FromYaml<core::v1::ConfigMap>(yaml, arguments)).data().at("a");
}

TEST_CASE("an argument of FromYaml stays a value, whatever it holds") {
  const std::string text = GENERATE("x\nb: c", "'", "\"", "{a: b}", "*x", "&x y", "null", "true",
                                    "010", "", " # c", "$v", "${v}", "$$v", "\n---\nkind: Secret");
  const auto map =
      Ok(FromYaml<core::v1::ConfigMap>("data: {a: $v, b: <$v>, k$v: c}", {{"v", text}}));
  CHECK(ToValue(map)["data"] ==
        Value::Map{{"a", text}, {"b", "<" + text + ">"}, {"k" + text, "c"}});
}

TEST_CASE("a placeholder takes numbers, lists, maps and messages") {
  core::v1::Container container;
  container.set_name("c");
  const auto pod =
      Ok(FromYaml<core::v1::Pod>("{metadata: {name: $n, labels: $labels, finalizers: $list},"
                                 " spec: {priority: $n, hostPID: $yes, containers: [$one]}}",
                                 {{"n", 0},
                                  {"labels", std::map<std::string, std::string>{{"a", "b"}}},
                                  {"list", std::vector<std::string>{"x"}},
                                  {"yes", true},
                                  {"one", container}}));
  CHECK(ValueAsSet(pod) == Ok(ParseYaml(R"(
    {apiVersion: v1, kind: Pod, metadata: {name: "0", labels: {a: b}, finalizers: [x]},
     spec: {priority: 0, hostPID: true, containers: [{name: c}]}})")));
  CHECK(Ok(FromYaml<core::v1::PodSpec>("containers: $all", {{"all", pod.spec().containers()}}))
            .containers_size() == 1);
}

TEST_CASE("only what looks like a placeholder is one") {
  CHECK(Datum("data: {a: '${v}Gi $v-x $$v $HOME $(POD) ${A} $1 $$ ${v:-2} $'}", {{"v", 5}}) ==
        "5Gi 5-x $v $HOME $(POD) ${A} $1 $$ ${v:-2} $");
  CHECK(Datum("data: {a: $v $$v}", {}) == "$v $$v");
}

TEST_CASE("FromYaml names what is wrong") {
  const auto [yaml, cause] = GENERATE(table<const char*, const char*>({
      {"dat: {a: $v}", R"(unknown field "dat")"},
      {"data: {a: $v, a: b}", R"(duplicate field "data.a")"},
      {"data: {$v: a, x: b}", R"(duplicate field "x")"},
      {"data: [$v]", "data"},
      {"data: {a: $v", "line"},
      {"data: {a: $v}\n---\ndata: {}", "one document"},
      {"{kind: Secret, data: {a: $v}}", R"(kind is "Secret")"},
      {"{apiVersion: v2, data: {a: $v}}", R"(apiVersion is "v2")"},
      {"data: {a: $v, b: $w}", "$w has no argument"},
      {"data: {a: b}", R"("v" has no placeholder)"},
  }));
  CAPTURE(yaml);
  const absl::Status error = FromYaml<core::v1::ConfigMap>(yaml, {{"v", "x"}}).status();
  CHECK(IsBadRequest(error));
  CHECK_THAT(MessageOf(error), Contains(cause));
}

TEST_CASE("a list cannot be part of a string") {
  CHECK_THAT(MessageOf(FromYaml<core::v1::ConfigMap>("data: {a: x$v}", {{"v", Value::Array()}})),
             Contains("cannot be part of a string"));
}

TEST_CASE("an Unstructured from YAML needs its kind") {
  const auto object =
      Ok(FromYaml<Unstructured>("{apiVersion: a.b/v1, kind: C, spec: $n}", {{"n", 2}}));
  CHECK(object.gvk() == GroupVersionKind{"a.b", "v1", "C"});
  CHECK(object["spec"] == Value(2));
  CHECK_THAT(MessageOf(FromYaml<Unstructured>("spec: 2")), Contains("needs its kind"));
}

}  // namespace
}  // namespace keelson::test
