// SPDX-License-Identifier: Apache-2.0
#include "resources/devices/samples.h"

namespace keelson::test {
namespace {

const std::string kTwoRequests = R"(requests: [{name: a, exactly: {deviceClassName: gpu}},
    {name: b, firstAvailable: [{name: c, deviceClassName: gpu}]}])";
const std::string kDevice = "driver: a.b, pool: p, device: d";
const std::string kAllocated =
    "allocation: {devices: {results: [{request: b/c, " + kDevice + "}]}}";

std::string Claiming(const std::string& fields) { return "spec: {devices: {" + fields + "}}"; }

// Returns the path of its status.
std::string MakeClaim(const Cluster& cluster) {
  cluster.Create(kDeviceClaims,
                 "{metadata: {name: c, finalizers: [a/b]}, " + Claiming(kTwoRequests) + "}");
  return kDeviceClaims + "/c/status";
}

TEST_CASE("a request asks for a count of one class, or for the first of several") {
  const Cluster cluster;
  const auto exactly = [](const std::string& fields) {
    return Claiming("requests: [{name: a, exactly: {deviceClassName: gpu, " + fields + "}}]");
  };
  const auto choices = [](int count, const std::string& name) {
    return Claiming("requests: [{name: a, firstAvailable: [" +
                    Numbered(count, "{deviceClassName: gpu, name: " + name + "}") + "]}]");
  };
  const std::string first = " spec.devices.requests[0]";
  CheckCreates(
      cluster, kDeviceClaims,
      {{Claiming("requests: [{name: A}]"), {"Required" + first, "Invalid" + first + ".name"}},
       {Claiming(
            "requests: [{name: a, exactly: {}, firstAvailable: [{name: a, deviceClassName: a}]}]"),
        {"Invalid" + first, "Required" + first + ".exactly.deviceClassName"}},
       {exactly("allocationMode: All"), {}},
       {exactly("allocationMode: All, count: 1"), {"Invalid" + first + ".exactly.count"}},
       {exactly("count: -1"), {"Invalid" + first + ".exactly.count"}},
       {exactly("allocationMode: Some"), {"NotSupported" + first + ".exactly.allocationMode"}},
       {exactly("selectors: [{cel: {expression: x}}]"),
        {"Invalid" + first + ".exactly.selectors[0].cel.expression"}},
       {exactly("tolerations: [{operator: Exists, value: a}]"),
        {"Invalid" + first + ".exactly.tolerations[0].value"}},
       {choices(8, "c#"), {}},
       {choices(9, "c#"), {"TooMany" + first + ".firstAvailable"}},
       {choices(2, "c"), {"Duplicate" + first + ".firstAvailable[1].name"}},
       {Claiming("requests: [" + Numbered(33, "{name: r#, exactly: {deviceClassName: a}}") + "]"),
        {"TooMany spec.devices.requests"}}});
}

TEST_CASE("constraints and configurations name the claim's own requests") {
  const Cluster cluster;
  const auto constraint = [](const std::string& fields) {
    return Claiming(kTwoRequests + ", constraints: [{" + fields + "}]");
  };
  const std::string first = " spec.devices.constraints[0]";
  CheckCreates(cluster, kDeviceClaims,
               {{constraint("requests: [a, b, b/c], matchAttribute: a.b/numa"), {}},
                {constraint("requests: [a/c, a, a], matchAttribute: a.b/numa"),
                 {"Invalid" + first + ".requests[0]", "Duplicate" + first + ".requests[2]"}},
                {constraint("matchAttribute: numa"), {"Invalid" + first + ".matchAttribute"}},
                {constraint("distinctAttribute: numa"), {"Invalid" + first + ".distinctAttribute"}},
                {constraint("requests: [a]"), {"Required" + first + ".matchAttribute"}},
                {Claiming("config: [{requests: [a], opaque: {driver: a, parameters: {}}}]"),
                 {"Invalid spec.devices.config[0].requests[0]"}}});
}

TEST_CASE("a template holds a valid claim, and only labels and annotations for it") {
  const Cluster cluster;
  CheckCreates(
      cluster, kClaimTemplates,
      {{"spec: {metadata: {labels: {a: b}, annotations: {a: b}}}", {}},
       {"spec: {metadata: {ownerReferences: []}}", {"Forbidden spec.metadata.ownerReferences"}},
       {"spec: {metadata: {name: a, finalizers: [a/b], labels: {'a b': c}}}",
        {"Forbidden spec.metadata.name", "Forbidden spec.metadata.finalizers",
         "Invalid spec.metadata.labels"}},
       {"spec: {" + Claiming("requests: [{name: a}]") + "}",
        {"Required spec.spec.devices.requests[0]"}}});
}

TEST_CASE("a request gets its defaults, keeps its tolerations and loses its capacity") {
  const Cluster cluster;
  const std::string spec = Claiming(R"(requests: [{name: a, exactly: {deviceClassName: gpu,
      tolerations: [{key: a}], capacity: {requests: {memory: 1Gi}}}}])");
  const Value kept = Yaml(R"({devices: {requests: [{name: a, exactly: {deviceClassName: gpu,
      allocationMode: ExactCount, count: 1, tolerations: [{key: a, operator: Equal}]}}]}})");
  CHECK(cluster.Create(kDeviceClaims, "{metadata: {name: a}, " + spec + "}")["spec"] == kept);
  CHECK(cluster.Create(kClaimTemplates,
                       "{metadata: {name: a}, spec: {" + spec + "}}")["spec"]["spec"] == kept);
  CheckPatches(cluster, kDeviceClaims + "/a",
               {{spec, {}}, {Claiming(kTwoRequests), {"Invalid spec"}}});
}

TEST_CASE("an allocation answers the claim's requests, and can then only be taken away") {
  const Cluster cluster;
  const auto allocated = [](const std::string& fields) {
    return "status: {allocation: {devices: {" + fields + "}}}";
  };
  const std::string devices = " status.allocation.devices";
  CheckPatches(
      cluster, MakeClaim(cluster),
      {{allocated("results: [{request: x, driver: a, pool: a//b, device: D}]"),
        {"Invalid" + devices + ".results[0].request", "Invalid" + devices + ".results[0].pool",
         "Invalid" + devices + ".results[0].device"}},
       {allocated("results: [" + Numbered(33, "{request: a, " + kDevice + "#}") + "]"),
        {"TooMany" + devices + ".results"}},
       {allocated("config: [{source: Elsewhere, opaque: {driver: a, parameters: {}}}]"),
        {"NotSupported" + devices + ".config[0].source"}},
       {"status: {allocation: {nodeSelector: {}}}",
        {"Required status.allocation.nodeSelector.nodeSelectorTerms"}},
       {"status: {" + kAllocated + "}", {}},
       {allocated("results: []"), {"Invalid status.allocation"}},
       {"status: {allocation: null}", {}}});
}

TEST_CASE("a claim is reserved only while it is allocated, and for no one new once deleted") {
  const Cluster cluster;
  const std::string status = MakeClaim(cluster);
  const auto reserved = [](int count, const std::string& uid = "u#") {
    return "status: {reservedFor: [" +
           Numbered(count, "{resource: pods, name: p, uid: " + uid + "}") + "]}";
  };
  CHECK(cluster.TableRow(kDeviceClaims)["State"] == "pending");
  CheckPatches(cluster, status,
               {{reserved(1), {"Forbidden status.reservedFor"}},
                {"status: {" + kAllocated + "}", {}},
                {reserved(2, "u"), {"Duplicate status.reservedFor[1].uid"}},
                {reserved(257), {"TooMany status.reservedFor"}},
                {reserved(256), {}},
                {"status: {allocation: null}", {"Forbidden status.reservedFor"}}});
  REQUIRE(cluster.Delete(kDeviceClaims + "/c").code == 200);
  CheckPatches(cluster, status,
               {{reserved(1), {}}, {reserved(2), {"Forbidden status.reservedFor"}}});
  CHECK(cluster.TableRow(kDeviceClaims)["State"] == "deleted,allocated,reserved");
}

TEST_CASE("a device's status is that of an allocated device, and goes with the allocation") {
  const Cluster cluster;
  const std::string status = MakeClaim(cluster);
  const auto reporting = [](const std::string& fields, int count = 1) {
    return "status: {devices: [" + Numbered(count, "{" + kDevice + ", " + fields + "}") + "]}";
  };
  const std::string first = " status.devices[0]";
  CheckPatches(
      cluster, status,
      {{reporting("data: {}"), {"Invalid" + first}},
       {"status: {" + kAllocated + "}", {}},
       {reporting("data: {}", 2), {"Duplicate status.devices[1].deviceID"}},
       {reporting("data: 1"), {"Invalid" + first + ".data"}},
       {reporting("conditions: [" +
                  Numbered(9,
                           "{type: t#, status: 'True', reason: R, lastTransitionTime: "
                           "'2020-01-01T00:00:00Z'}") +
                  "]"),
        {"TooMany" + first + ".conditions"}},
       {reporting("networkData: {ips: [192.0.2.7, '2001:DB8::1/64']}"),
        {"Invalid" + first + ".networkData.ips[0]", "Invalid" + first + ".networkData.ips[1]"}},
       {reporting("networkData: {ips: [192.0.2.7/24, '2001:db8::1/64']}"), {}}});
  CHECK(cluster.MergePatch(status, "status: {allocation: null}")["status"] == Yaml("{}"));
}

TEST_CASE("a write to a claim's status changes no metadata, and sets no field that is off") {
  const Cluster cluster;
  const Answer answer = cluster.MergePatch(MakeClaim(cluster), R"({metadata: {labels: {a: b}},
      status: {allocation: {allocationTimestamp: '2020-01-01T00:00:00Z', devices: {results: [
          {request: b/c, driver: a.b, pool: p, device: d, shareID: s, bindingConditions: [a]}]}}}})");
  CHECK(answer["status"] == Yaml(kAllocated));
  CHECK(answer["metadata"]["labels"].is_null());
}

TEST_CASE("a claim that was stored unchecked keeps all its fields, and can be deleted") {
  const Cluster cluster({.server = {.storage = StorageWith("resourceclaims/default/a", R"({
      apiVersion: resource.k8s.io/v1, kind: ResourceClaim,
      metadata: {name: a, namespace: default, uid: a, finalizers: [a, b]},
      spec: {devices: {requests: [{name: A, exactly: {capacity: {requests: {memory: 1Gi}}}}]}}})")}});
  const std::string path = kDeviceClaims + "/a";
  const Value before = cluster.Get(path)["spec"];
  CHECK(cluster.MergePatch(path, "metadata: {labels: {a: b}}")["spec"] == before);
  REQUIRE(cluster.Delete(path).code == 200);
  CheckPatches(cluster, path,
               {{"metadata: {finalizers: [b]}", {}}, {"metadata: {finalizers: null}", {}}});
  CHECK(cluster.Get(path).code == 404);
}

}  // namespace
}  // namespace keelson::test
