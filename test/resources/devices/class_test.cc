// SPDX-License-Identifier: Apache-2.0
#include "resources/devices/samples.h"

namespace keelson::test {
namespace {

std::string Selecting(const std::string& expression) {
  return "spec: {selectors: [{cel: {expression: " + ToJson(Value(expression)) + "}}]}";
}

TEST_CASE("a device selector must compile, and give a bool or an attribute") {
  const Cluster cluster;
  const std::string refused = "Invalid spec.selectors[0].cel.expression";
  CheckCreates(
      cluster, kDeviceClasses,
      {{Selecting("device.driver == 'gpu.example.com'"), {}},
       {Selecting("device.attributes['a'].fast"), {}},
       {Selecting("device.attributes['a'].version.isGreaterThan(semver('1.0.0'))"), {}},
       {Selecting("device.capacity['a'].memory.compareTo(quantity('1Gi')) >= 0"), {}},
       {Selecting("cel.bind(gpu, device.attributes['a'], gpu.model.contains(gpu.family))"), {}},
       {Selecting(""), {refused}},
       {Selecting("device.name == 'a'"), {refused}},
       {Selecting("device.driver"), {refused}},
       {Selecting("dyn(true)"), {refused}},
       {Selecting("device.capacity['a'].memory == 1"), {refused}},
       {Selecting("device.attributes['a'].b.all(x, true)"), {refused}},
       {"spec: {selectors: [{}]}", {"Required spec.selectors[0].cel"}}});
  CHECK_THAT(
      cluster.Post(kDeviceClasses, "{metadata: {name: a}, " + Selecting("1") + "}")["message"]
          .as_string(),
      test::Contains("must evaluate to bool or the unknown type, not int"));
}

TEST_CASE("device selectors are limited in cost, length and number") {
  const Cluster cluster;
  const auto nested = [](int depth) {
    std::string expression = "true";
    while (depth-- > 0) expression = "device.attributes['a'].all(k, " + expression + ")";
    return Selecting(expression);
  };
  const auto many = [](int count) {
    return "spec: {selectors: [" + Numbered(count, "{cel: {expression: 'true'}}") + "]}";
  };
  const std::string field = " spec.selectors[0].cel.expression";
  CheckCreates(cluster, kDeviceClasses,
               {{nested(3), {}},
                {nested(4), {"Forbidden" + field}},
                // Only an index into the domains keeps the size of what it finds.
                {Selecting("device.attributes.a.b.contains('x')"), {"Forbidden" + field}},
                {Selecting("true" + std::string(10236, ' ')), {}},
                {Selecting("true" + std::string(10237, ' ')), {"TooLong" + field}},
                {many(32), {}},
                {many(33), {"TooMany spec.selectors"}}});
}

TEST_CASE("opaque parameters are a JSON object of at most 10 KiB, for a named driver") {
  const Cluster cluster;
  const auto opaque = [](const std::string& fields) {
    return "spec: {config: [{opaque: {" + fields + "}}]}";
  };
  const auto sized = [&](std::size_t size) {
    return opaque("driver: A.b, parameters: {a: " + std::string(size - 8, 'x') + "}");
  };
  const std::string field = " spec.config[0].opaque";
  CheckCreates(
      cluster, kDeviceClasses,
      {{sized(10240), {}},
       {sized(10241), {"TooLong" + field + ".parameters"}},
       {opaque("driver: a, parameters: []"), {"Invalid" + field + ".parameters"}},
       {opaque("driver: a_b"), {"Invalid" + field + ".driver", "Required" + field + ".parameters"}},
       {"spec: {config: [{}]}", {"Required" + field}}});
}

TEST_CASE("a device class loses its extended resource, and its generation follows its spec") {
  const Cluster cluster;
  const Value made =
      cluster.Create(kDeviceClasses, "{metadata: {name: a}, spec: {extendedResourceName: a.b/c}}");
  CHECK(made["spec"] == Yaml("{}"));
  CHECK(made["metadata"]["generation"] == 1);
  CHECK(cluster.MergePatch(kDeviceClasses + "/a", Selecting("true"))["metadata"]["generation"] ==
        2);
  CHECK(cluster.Delete(kDeviceClasses + "/a")["kind"] == "DeviceClass");
}

TEST_CASE("a stored class keeps its extended resource, and selectors that no longer compile") {
  const Cluster cluster({.server = {.storage = StorageWith("deviceclasses/a", R"({
      apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: a, uid: a},
      spec: {extendedResourceName: a.b/c, selectors: [{cel: {expression: device.novel}}]}})")}});
  CheckPatches(cluster, kDeviceClasses + "/a",
               {{"spec: {extendedResourceName: a.b/d}", {}},
                {"spec: {extendedResourceName: cpu}", {"Invalid spec.extendedResourceName"}},
                {Selecting("device.other"), {"Invalid spec.selectors[0].cel.expression"}}});
  CHECK(cluster.Get(kDeviceClasses + "/a")["spec"]["extendedResourceName"] == "a.b/d");
}

}  // namespace
}  // namespace keelson::test
