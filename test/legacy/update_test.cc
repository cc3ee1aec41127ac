// SPDX-License-Identifier: Apache-2.0
#include "keelson/meta/errors.h"
#include "keelson/patch/patch.h"
#include "legacy/views.h"

namespace keelson::test {
namespace {

// What changes in `stored` when its view gets the JSON patch, and is written back.
std::string ChangesByPatch(const Object& stored, std::string_view version, std::string_view patch) {
  const Value edited = Ok(JsonPatch(Shown(version, stored), Tree(patch)));
  const Object sent = Ok(FromValue(edited, *legacy::KindIn(version, stored.gvk().kind)));
  return ToString(Diff(stored, Ok(legacy::UpdateFromView(stored, sent))));
}

Object ModernPod() {
  return View(
      "v1", "Pod",
      "metadata: {name: a, resourceVersion: '4', finalizers: [f]}, spec: {priority: 3,"
      " volumes: [{name: v, configMap: {name: m}}],"
      " containers: [{name: z, image: 'z:1', tty: true, securityContext: {privileged: true, "
      "runAsUser: 7},"
      "   env: [{name: A, value: a}, {name: B, valueFrom: {fieldRef: {fieldPath: p}}}],"
      "   volumeMounts: [{name: v, mountPath: /v, subPath: s}], resources: {limits: {memory: 1G}},"
      "   livenessProbe: {exec: {command: [x]}, periodSeconds: 5}},"
      "  {name: b, image: 'b:1', stdin: true}]},"
      " status: {podIP: 10.0.0.1, podIPs: [{ip: 10.0.0.1}, {ip: 'fd00::1'}],"
      "  conditions: [{type: Ready, status: 'True', reason: r}],"
      "  containerStatuses: [{name: z, started: true}, {name: b, started: false}]}");
}

TEST_CASE("a write through a view changes only what the client changed") {
  const auto changes = [](const std::string& operation, const std::string& path) {
    return ChangesByPatch(ModernPod(), "v1beta1", "[{" + operation + ", path: " + path + "}]");
  };
  const std::string first = "/desiredState/manifest/containers/0";
  CHECK(changes("op: add, value: 'z:2'", first + "/image") ==
        "spec.containers[0].image: \"z:1\" -> \"z:2\"\n");
  CHECK(changes("op: remove", first + "/privileged") ==
        "spec.containers[0].securityContext.privileged: true -> (absent)\n");
  CHECK(changes("op: add, value: true", first + "/volumeMounts/0/readOnly") ==
        "spec.containers[0].volumeMounts[0].readOnly: (absent) -> true\n");
  CHECK(changes("op: remove", first + "/livenessProbe")
            .starts_with("spec.containers[0].livenessProbe: {"));
  CHECK(changes("op: add, value: None", "/currentState/Condition/0/status") ==
        "status.conditions[0].status: \"True\" -> \"False\"\n");
  CHECK(changes("op: add, value: 2", "/currentState/info/z/restartCount") ==
        "status.containerStatuses[0].restartCount: 0 -> 2\n");
  CHECK(changes("op: remove", "/resourceVersion") ==
        "metadata.resourceVersion: \"4\" -> (absent)\n");
}

TEST_CASE("items keep what they hide when others move or go") {
  const Object sent =
      View("v1beta3", "Pod",
           "metadata: {name: a}, spec: {volumes: [{name: w}, {name: v}], containers:"
           " [{name: b, image: 'b:1'}, {name: z, image: 'z:1', env: [{name: B}]}]}");
  const Value merged = ToValue(Ok(legacy::UpdateFromView(ModernPod(), sent)));
  CHECK_HAS(merged,
            "{metadata: {finalizers: [f]}, spec: {priority: 3, containers: [{stdin: true},"
            " {tty: true, env: [{name: B, valueFrom: {}}], securityContext: {runAsUser: 7}}]}}");
  CHECK(merged["spec"]["volumes"] ==
        Tree("[{name: w, emptyDir: {}}, {name: v, configMap: {name: m}}]"));
}

TEST_CASE("a changed IP replaces a pod's list of them") {
  const Object sent = View("v1beta2", "Pod", "currentState: {podIP: 10.0.0.2, hostIP: 192.0.2.1}");
  CHECK_HAS(ToValue(Ok(legacy::UpdateFromView(ModernPod(), sent))),
            "status: {podIPs: [{ip: 10.0.0.2}], hostIPs: [{ip: 192.0.2.1}]}");
}

TEST_CASE("a service keeps its type, its node ports and its balancer") {
  const auto service = [](const std::string& type) {
    return View("v1", "Service",
                "spec: {type: " + type +
                    ", ports: [{name: a, port: 1, targetPort: 1, nodePort: 30000}]},"
                    " status: {loadBalancer: {ingress: [{hostname: lb.example}]}}");
  };
  const std::string unbalance = "[{op: add, path: /createExternalLoadBalancer, value: false}]";
  CHECK(ChangesByPatch(service("LoadBalancer"), "v1beta1", unbalance) ==
        "spec.type: \"LoadBalancer\" -> \"ClusterIP\"\n");
  CHECK(ChangesByPatch(service("NodePort"), "v1beta1", unbalance).empty());
  CHECK(ChangesByPatch(service("ExternalName"), "v1beta1", unbalance).empty());
  CHECK(ChangesByPatch(service("NodePort"), "v1beta3",
                       "[{op: add, path: /spec/ports/0/port, value: 2}]") ==
        "spec.ports[0].port: 1 -> 2\n");
  CHECK(ChangesByPatch(service("LoadBalancer"), "v1beta2",
                       "[{op: add, path: /publicIPs/-, value: 192.0.2.1}]") ==
        "spec.externalIPs: (absent) -> [\"192.0.2.1\"]\n");
}

TEST_CASE("endpoints are kept if their view is unchanged, and otherwise replaced whole") {
  const Object stored =
      View("v1", "Endpoints",
           "subsets: [{addresses: [{ip: 10.0.0.2, hostname: h}, {ip: 10.0.0.1}],"
           " notReadyAddresses: [{ip: 10.0.0.3}], ports: [{port: 1, protocol: TCP}]}]");
  CHECK(ChangesByPatch(stored, "v1beta1", "[{op: remove, path: /endpoints/0}]").empty());
  CHECK(ChangesByPatch(stored, "v1beta1", "[{op: remove, path: /subsets}]").empty());
  const Object sent = View("v1beta1", "Endpoints", "endpoints: ['10.0.0.2:1']");
  CHECK(ToValue(Ok(legacy::UpdateFromView(stored, sent)))["subsets"] ==
        Tree("[{addresses: [{ip: 10.0.0.2}], ports: [{port: 1, protocol: TCP}]}]"));
}

TEST_CASE("labels that a flat kind cannot show stay, and a default is no change") {
  const Object secret = View("v1", "Secret", "metadata: {labels: {a: b}}, immutable: false");
  CHECK(ChangesByPatch(secret, "v1beta1", "[{op: add, path: /data, value: {k: MTIz}}]") ==
        "data: (absent) -> {\"k\":\"MTIz\"}\n");
  CHECK(ChangesByPatch(View("v1", "Node", "metadata: {name: a}"), "v1beta3", "[]").empty());
}

TEST_CASE("an update of the wrong kind, or that does not convert, is refused") {
  CHECK(IsBadRequest(legacy::UpdateFromView(ModernPod(), View("v1beta1", "Secret", "")).status()));
  const Object odd = View("v1beta1", "Pod", "id: a, currentState: {status: Asleep}");
  CHECK(MessageOf(legacy::UpdateFromView(ModernPod(), odd))
            .starts_with("error: Pod \"a\" is invalid: currentState.status: Unsupported value"));
}

}  // namespace
}  // namespace keelson::test
