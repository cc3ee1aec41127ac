// SPDX-License-Identifier: Apache-2.0
#include "resources/devices/samples.h"

namespace keelson::test {
namespace {

std::string Slice(const std::string& fields) {
  return "spec: {driver: a.b, pool: {name: p, resourceSliceCount: 1}, " + fields + "}";
}

std::string OneDevice(const std::string& fields) {
  return Slice("nodeName: n1, devices: [{name: d, " + fields + "}]");
}

TEST_CASE("a slice names its driver and pool, and its nodes in exactly one way") {
  const Cluster cluster;
  CheckCreates(cluster, kSlices,
               {{"spec: {driver: a_b, pool: {generation: -1}, allNodes: true}",
                 {"Invalid spec.driver", "Required spec.pool.name", "Invalid spec.pool.generation",
                  "Invalid spec.pool.resourceSliceCount"}},
                {Slice("nodeSelector: {nodeSelectorTerms: [{}]}"), {}},
                {Slice("nodeSelector: {nodeSelectorTerms: [{}, {}]}"),
                 {"Invalid spec.nodeSelector.nodeSelectorTerms"}},
                {Slice("nodeName: n1, allNodes: true"), {"Invalid spec"}},
                {Slice("allNodes: false"), {"Required spec", "Invalid spec.allNodes"}},
                {Slice("perDeviceNodeSelection: true"), {"Required spec"}}});
}

TEST_CASE("a slice's devices have distinct names, and well-formed attributes within limits") {
  const Cluster cluster;
  const auto devices = [](int count, const std::string& name) {
    return Slice("allNodes: true, devices: [" + Numbered(count, "{name: " + name + "}") + "]");
  };
  const auto facts = [](int count) {
    return OneDevice("capacity: {a: {value: 1}}, attributes: {" +
                     Numbered(count - 1, "a#: {int: 1}") + "}");
  };
  const std::string attributes = " spec.devices[0].attributes";
  CheckCreates(cluster, kSlices,
               {{devices(128, "d#"), {}},
                {devices(129, "d#"), {"TooMany spec.devices"}},
                {devices(2, "d"), {"Duplicate spec.devices[1].name"}},
                {facts(32), {}},
                {facts(33), {"Invalid spec.devices[0]"}},
                {OneDevice("attributes: {a.b/c: {version: 1.0.0-rc.1+007}, d: {string: ''}}"), {}},
                {OneDevice("attributes: {a: {}, b: {int: 1, bool: true}, c-d: {int: 1}}"),
                 {"Required" + attributes + "[a]", "Invalid" + attributes + "[b]",
                  "Invalid" + attributes + "[c-d]"}},
                {OneDevice("attributes: {a: {version: '1.0'}, b: {version: 1.0.0-01}}"),
                 {"Invalid" + attributes + "[a].version", "Invalid" + attributes + "[b].version"}},
                {OneDevice("attributes: {a: {string: " + std::string(65, 'x') + "}}"),
                 {"TooLong" + attributes + "[a].string"}}});
}

TEST_CASE("a slice stays with its driver, pool and node, and is found by them") {
  const Cluster cluster;
  cluster.Create(kSlices, "{metadata: {name: s}, " + Slice("nodeName: n1") + "}");
  CheckPatches(
      cluster, kSlices + "/s",
      {{"spec: {driver: c, pool: {name: q}}", {"Invalid spec.driver", "Invalid spec.pool.name"}},
       {"spec: {nodeName: null, allNodes: true}", {"Invalid spec.nodeName"}},
       {"spec: {pool: {generation: 5}}", {}},
       {"metadata: {labels: {a: b}}", {}}});
  CHECK(cluster.Get(kSlices + "/s")["metadata"]["generation"] == 2);
  const auto count = [&](const std::string& selector) {
    return cluster.Get(kSlices + "?fieldSelector=" + selector)["items"].as_array().size();
  };
  CHECK(count("spec.nodeName=n1,spec.driver=a.b") == 1);
  CHECK(count("spec.nodeName=n2") == 0);
  const Value row = cluster.TableRow(kSlices);
  CHECK(Value::Array{row["Node"], row["Driver"], row["Pool"]} == Value::Array{"n1", "a.b", "p"});
}

TEST_CASE("a new slice loses the fields of the features that are off") {
  const Cluster cluster;
  const std::string spec = OneDevice(R"(taints: [{}], consumesCounters: [{}], allNodes: true,
      bindsToNode: true, bindingConditions: [a], allowMultipleAllocations: true,
      capacity: {a: {value: 1, requestPolicy: {}}})");
  CHECK(cluster.Create(kSlices, "{metadata: {name: s}, " + spec + "}")["spec"]["devices"] ==
        Yaml("[{name: d, capacity: {a: {value: '1'}}}]"));
}

TEST_CASE("a stored slice keeps the features that it uses, under their rules, and gains no other") {
  const std::string stored = OneDevice(
      "taints: [{key: a, effect: NoSchedule}], allNodes: true, allowMultipleAllocations: true");
  const Cluster cluster(
      {.server = {.storage = StorageWith("resourceslices/s",
                                         "{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, "
                                         "metadata: {name: s, uid: s}, " +
                                             stored + "}")}});
  const auto policy = [](const std::string& fields) {
    return OneDevice("allowMultipleAllocations: true, capacity: {a: {value: 8, requestPolicy: {" +
                     fields + "}}}");
  };
  const std::string device = " spec.devices[0]";
  CheckPatches(cluster, kSlices + "/s",
               {{OneDevice("taints: [{key: a}]"), {"Required" + device + ".taints[0].effect"}},
                {OneDevice("nodeName: n2"), {"Invalid" + device}},
                {OneDevice("consumesCounters: [{counterSet: a, counters: {b: {value: 1}}}]"),
                 {"Invalid" + device + ".consumesCounters[0].counterSet"}},
                {policy("default: 3, validValues: [2, 4]"),
                 {"Invalid" + device + ".capacity[a].requestPolicy.validValues"}},
                {policy("default: 3, validRange: {min: 2, step: 2}"),
                 {"Invalid" + device + ".capacity[a].requestPolicy.validRange.step"}},
                {OneDevice("taints: [{key: b, effect: NoExecute}], bindsToNode: true"), {}}});
  CHECK(cluster.Get(kSlices + "/s")["spec"]["devices"] ==
        Yaml("[{name: d, taints: [{key: b, effect: NoExecute}]}]"));
}

}  // namespace
}  // namespace keelson::test
