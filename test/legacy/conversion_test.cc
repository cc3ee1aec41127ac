// SPDX-License-Identifier: Apache-2.0
#include "keelson/meta/errors.h"
#include "keelson/runtime/rest_mapper.h"
#include "legacy/views.h"

namespace keelson::test {
namespace {

Object FlatContainer(std::string_view version, const std::string& members) {
  return View(version, "Pod", "desiredState: {manifest: {containers: [{" + members + "}]}}");
}

Value ContainerInV1(std::string_view version, const std::string& members) {
  return Shown("v1", FlatContainer(version, members))["spec"]["containers"].as_array().at(0);
}

Value ContainerInFlat(std::string_view version, const std::string& members) {
  const Value pod = Shown(version, View("v1", "Pod", "spec: {containers: [{" + members + "}]}"));
  return pod["desiredState"]["manifest"]["containers"].as_array().at(0);
}

// The field that the conversion's one cause names.
std::string RefusedField(const Object& object, std::string_view version = "v1") {
  const meta::v1::Status status = ToApiStatus(legacy::ConvertTo(version, object).status());
  REQUIRE(status.code() == 422);
  REQUIRE(status.details().causes_size() == 1);
  return status.details().causes(0).field();
}

Value WithDefaults(Object object) {
  LegacyScheme().Default(object);
  return ToValue(object);
}

TEST_CASE("each version has its own names, and reads both Minion and Node") {
  const RestMapper mapper(LegacyScheme());
  CHECK(Ok(mapper.ForKind({"", "ReplicationController"}, {"v1beta1"})).plural ==
        "replicationControllers");
  CHECK(Ok(mapper.ForKind({"", "ReplicationController"}, {"v1beta3"})).plural ==
        "replicationcontrollers");
  CHECK(Ok(mapper.ForKind({"", "Pod"})).gvk.version == "v1");
  CHECK(legacy::KindIn("v1beta2", "Node")->plural == "minions");
  CHECK(legacy::KindIn("v1beta3", "MinionList")->gvk.kind == "NodeList");
  CHECK(legacy::KindIn("v1beta3", "ConfigMap") == nullptr);
  CHECK_HAS(Shown("v1beta1", View("v1beta1", "Node", "id: a")), "{kind: Minion, id: a}");
  CHECK_HAS(Shown("v1", View("v1beta3", "Minion", "metadata: {name: a}")), "{kind: Node}");
  CHECK(IsBadRequest(legacy::ConvertTo("v1beta1", View("v1", "ConfigMap", "")).status()));
}

TEST_CASE("the historical versions match keys in any case, and v1 does not") {
  const Object pod = View("v1beta2", "Pod",
                          "ID: a, Labels: {Tier: x}, novel: 1, desiredstate: {MANIFEST:"
                          " {containers: [{ports: [{containerport: 80}]}]}}");
  CHECK_HAS(Shown("v1", pod),
            "{metadata: {name: a, labels: {Tier: x}},"
            " spec: {containers: [{ports: [{containerPort: 80}]}]}}");
  const Codec codec(LegacyScheme());
  const GroupVersionKind gvk{"", "v1beta3", "Endpoints"};
  CHECK_HAS(ToValue(Ok(codec.DecodeAs(R"({"subsets":[{"addresses":[{"ip":"x"}]}]})", gvk))),
            "subsets: [{addresses: [{IP: x}]}]");
  CHECK(MessageOf(codec.DecodeAs(R"({"subsets":[{}],"Subsets":[{}]})", gvk)) ==
        "error: subsets: given twice, in two spellings");
  CHECK(View("v1", "Pod", "Metadata: {name: a}").metadata().name().empty());
}

TEST_CASE("the metadata of any version can be read, and a link is set but never converted") {
  Object pod = View("v1beta1", "Pod", "id: a, namespace: b, uid: c, resourceVersion: 7");
  CHECK(ToValue(legacy::MetadataOf(pod)) ==
        Tree("{name: a, namespace: b, uid: c, resourceVersion: '7'}"));
  CHECK(legacy::MetadataOf(View("v1beta3", "Pod", "metadata: {name: a}")).name() == "a");
  CHECK(legacy::MetadataOf(View("v1beta1", "Binding", "id: a, podID: b")).name() == "b");
  CHECK(legacy::MetadataOf(View("v1beta1", "PodList", "resourceVersion: 9")).resource_version() ==
        "9");
  legacy::SetSelfLink(pod, "/a");
  CHECK_HAS(ToValue(pod), "selfLink: /a");
  CHECK(Shown("v1", pod)["metadata"]["selfLink"].is_null());
  CHECK(RefusedField(View("v1", "Pod", "metadata: {resourceVersion: 7x}"), "v1beta1") ==
        "metadata.resourceVersion");
}

TEST_CASE("a historical pod gets the defaults of its day") {
  const std::string containers =
      "hostNetwork: true, volumes: [{name: v}], containers: [{image: a, ports: [{containerPort: "
      "80}],"
      " livenessProbe: {httpGet: {port: 80}}}, {image: 'a:latest'}]";
  for (Object pod : {View("v1beta1", "Pod", "desiredState: {manifest: {" + containers + "}}"),
                     View("v1beta3", "Pod", "spec: {" + containers + "}")}) {
    LegacyScheme().Default(pod);
    CHECK_HAS(
        Shown("v1", pod)["spec"],
        "{restartPolicy: Always, dnsPolicy: ClusterFirst, volumes: [{emptyDir: {}}],"
        " containers: [{imagePullPolicy: IfNotPresent,"
        "  terminationMessagePath: /dev/termination-log, ports: [{hostPort: 80, protocol: TCP}],"
        "  livenessProbe: {timeoutSeconds: 1, httpGet: {path: /}}}, {imagePullPolicy: Always}]}");
  }
}

TEST_CASE("the other historical kinds get the defaults of their day") {
  CHECK_HAS(WithDefaults(View("v1beta2", "ReplicationController",
                              "desiredState: {podTemplate: {labels: {a: b}}}")),
            "{labels: {a: b}, desiredState: {replicas: 0, replicaSelector: {a: b}}}");
  CHECK_HAS(WithDefaults(View("v1beta3", "ReplicationController",
                              "spec: {template: {metadata: {labels: {a: b}}}}")),
            "{metadata: {labels: {a: b}}, spec: {replicas: 0, selector: {a: b}}}");
  CHECK_HAS(
      WithDefaults(View("v1beta1", "Service", "port: 1, containerPort: '', ports: [{port: 2}]")),
      "{sessionAffinity: None, protocol: TCP, containerPort: 1,"
      " ports: [{protocol: TCP, containerPort: 2}]}");
  CHECK_HAS(WithDefaults(View("v1beta3", "Service", "spec: {ports: [{port: 2}]}")),
            "spec: {sessionAffinity: None, ports: [{protocol: TCP, targetPort: 2}]}");
  CHECK_HAS(WithDefaults(View("v1beta3", "Endpoints", "subsets: [{ports: [{port: 1}]}]")),
            "subsets: [{ports: [{protocol: TCP}]}]");
  CHECK_HAS(WithDefaults(View("v1beta1", "Node", "id: a")), "externalID: a");
  CHECK_HAS(WithDefaults(View("v1beta3", "Node", "metadata: {name: a}")), "spec: {externalID: a}");
  for (const std::string_view version : legacy::kVersions) {
    CHECK_HAS(WithDefaults(View(version, "Secret", "")), "type: Opaque");
    CHECK_HAS(WithDefaults(View(version, "Namespace", "")), "status: {phase: Active}");
  }
}

TEST_CASE("where the defaults differ, a conversion spells out the source's") {
  CHECK_HAS(ContainerInV1("v1beta1", "image: 'r:5000/a'"), "imagePullPolicy: IfNotPresent");
  CHECK_HAS(ContainerInFlat("v1beta1", "image: a"), "imagePullPolicy: PullAlways");
  CHECK_HAS(Shown("v1", View("v1beta1", "ReplicationController", "")), "spec: {replicas: 0}");
  CHECK_HAS(Shown("v1beta3", View("v1", "ReplicationController", "")), "spec: {replicas: 1}");
}

TEST_CASE("v1beta1 has older spellings that v1beta2 lacks") {
  const std::string older = "env: [{key: K}], volumeMounts: [{path: /p, mountType: x}], cpu: -5";
  CHECK_HAS(ContainerInV1("v1beta1", older), "{env: [{name: K}], volumeMounts: [{mountPath: /p}]}");
  CHECK(ContainerInV1("v1beta1", older)["resources"] == Tree("{}"));
  CHECK_HAS(
      ContainerInV1("v1beta2", older),
      "{env: [{name: ''}], volumeMounts: [{mountPath: ''}], resources: {limits: {cpu: -5m}}}");
  const std::string newer = "env: [{name: K}], volumeMounts: [{mountPath: /p}]";
  CHECK_HAS(ContainerInFlat("v1beta1", newer), "{env: [{key: K}], volumeMounts: [{path: /p}]}");
  CHECK(ContainerInFlat("v1beta2", newer)["env"] == Tree("[{name: K}]"));
  CHECK_HAS(Shown("v1beta2", View("v1", "Pod", "")),
            "desiredState: {manifest: {version: v1beta1}}");

  const Object nodes = View("v1beta1", "MinionList", "minions: [{id: a}]");
  CHECK_HAS(Shown("v1beta1", Ok(legacy::ConvertTo("v1", nodes))),
            "{items: [{id: a}], minions: [{id: a}]}");
  CHECK(Shown("v1beta2", nodes).Find("minions") == nullptr);
}

TEST_CASE("flat amounts are plain numbers, and a container's own limits win") {
  CHECK(ContainerInV1("v1beta2",
                      "cpu: 100, resources: {limits: {cpu: '2', memory: '2048.9'},"
                      " requests: {cpu: '0.0019', memory: 67108864}}")["resources"] ==
        Tree("{limits: {cpu: 100m, memory: 2Ki}, requests: {cpu: 1m, memory: 64Mi}}"));
  CHECK_HAS(ContainerInFlat("v1beta2",
                            "resources: {limits: {cpu: 250m, memory: 1k},"
                            " requests: {cpu: 20}}"),
            "{cpu: 250, memory: 1000,"
            " resources: {limits: {cpu: '0.25', memory: 1000}, requests: {cpu: '20'}}}");
  for (const std::string text : {"64Mi", "1e3", "", ".", "1.2.3", "9223372036854775808"}) {
    CHECK(RefusedField(FlatContainer("v1beta1", "resources: {limits: {memory: '" + text + "'}}")) ==
          "desiredState.manifest.containers[0].resources.limits[memory]");
  }
}

TEST_CASE("a flat pod's policies, sources and states convert") {
  CHECK(ContainerInV1("v1beta1", "privileged: false, capabilities: {}").Find("securityContext") ==
        nullptr);
  CHECK_HAS(
      ContainerInV1("v1beta1", "privileged: true, capabilities: {add: [A]}, imagePullPolicy: X"),
      "{securityContext: {privileged: true, capabilities: {add: [A]}}, imagePullPolicy: X}");
  CHECK_HAS(Shown("v1", View("v1beta1", "Pod",
                             "desiredState: {manifest: {restartPolicy: {onFailure: {}, never: {}},"
                             " volumes: [{source: {secret: {target: {name: s}}}},"
                             "  {source: {persistentDisk: {pdName: d}}}]}},"
                             " currentState: {status: Waiting, info: {b: {}, c: {}, a: {}}}")),
            "{spec: {restartPolicy: Never,"
            "  volumes: [{secret: {secretName: s}}, {gcePersistentDisk: {pdName: d}}]},"
            " status: {phase: Pending, containerStatuses: [{name: a}, {name: b}, {name: c}]}}");
  CHECK(RefusedField(View("v1beta1", "Pod", "currentState: {status: Pending}")) ==
        "currentState.status");
}

TEST_CASE("a read drops newer fields, says which, and lets newer values through") {
  const Object pod =
      View("v1", "Pod",
           "metadata: {finalizers: [f]}, spec: {nodeName: n1, dnsPolicy: ClusterFirstWithHostNet,"
           " volumes: [{name: v, configMap: {name: m}}], containers: [{ports: [{protocol: SCTP}],"
           "  securityContext: {privileged: true, runAsUser: 0}, resources: {limits: {cpu: 1u}}}]},"
           " status: {conditions: [{type: Novel, status: 'True', reason: r}]}");
  std::vector<std::string> lost;
  CHECK_HAS(ToValue(Ok(legacy::ConvertTo("v1beta1", pod, &lost))),
            "{desiredState: {host: n1, manifest: {dnsPolicy: ClusterFirstWithHostNet,"
            "  containers: [{ports: [{protocol: SCTP}]}]}},"
            " currentState: {host: n1, Condition: [{kind: Novel, status: Full}]}}");
  CHECK(lost == std::vector<std::string>{"spec.containers[0].resources.limits[cpu]",
                                         "metadata.finalizers", "spec.volumes[0].configMap",
                                         "spec.containers[0].securityContext.runAsUser",
                                         "status.conditions[0].reason"});
}

TEST_CASE("what v1 has no place for is accepted and dropped") {
  std::vector<std::string> lost;
  for (const Object& object :
       {View("v1beta1", "Service", "proxyPort: 9"),
        View("v1beta3", "ReplicationController", "spec: {templateRef: {name: t}}"),
        View("v1beta2", "Event", "status: s")}) {
    REQUIRE_OK(legacy::ConvertTo("v1", object, &lost));
  }
  CHECK(lost == std::vector<std::string>{"proxyPort", "spec.templateRef", "status"});
}

TEST_CASE("a flat service has one port or a list, and shows its balancer in publicIPs") {
  CHECK_HAS(Shown("v1", View("v1beta1", "Service", "port: 1, ports: [{port: 2}]")),
            "spec: {type: ClusterIP, ports: [{port: 2}]}");
  CHECK(Shown("v1", View("v1beta1", "Service", ""))["spec"].Find("ports") == nullptr);
  const Object balanced = View("v1", "Service",
                               "spec: {externalIPs: [192.0.2.1]}, status: {loadBalancer: {ingress:"
                               " [{ip: 192.0.2.1}, {ip: 192.0.2.2, hostname: a}, {hostname: b}]}}");
  CHECK_HAS(Shown("v1beta2", balanced),
            "{port: 0, containerPort: 0, protocol: TCP, ports: null,"
            " publicIPs: [192.0.2.1, 192.0.2.2, b]}");
  CHECK_HAS(Shown("v1beta3", balanced), "spec: {publicIPs: [192.0.2.1, 192.0.2.2, b]}");
  CHECK(Shown("v1beta3", balanced)["status"] == Tree("{}"));
}

TEST_CASE("flat endpoints show the ready addresses of one port name") {
  const Value shown = Shown(
      "v1beta1",
      View("v1", "Endpoints",
           "subsets: [{notReadyAddresses: [{ip: 10.0.0.9}], ports: [{name: z, port: 9}]},"
           " {addresses: [{ip: 'fd00::1'}], ports: [{name: a, port: 1, protocol: UDP}, {name: b, "
           "port: 2}]},"
           " {addresses: [{ip: 10.0.0.1}], ports: [{name: b, port: 3}, {name: a, port: 4}]}]"));
  CHECK_HAS(shown, "{protocol: UDP, endpoints: ['[fd00::1]:1', '10.0.0.1:4'], subsets: [{}, {}]}");
  CHECK_HAS(Shown("v1beta1", View("v1", "Endpoints", "")), "{protocol: TCP, endpoints: null}");
  CHECK(Shown("v1beta1", View("v1", "Endpoints", "subsets: [{addresses: [{ip: 10.0.0.1}]}]"))
            .Find("protocol") == nullptr);
}

TEST_CASE("historical endpoints are repacked, and subsets win over the flat list") {
  CHECK_HAS(Shown("v1", View("v1beta1", "Endpoints",
                             "endpoints: ['10.1.0.9:80', '10.1.0.4:80'], targetRefs: ["
                             " {endpoint: '10.1.0.4:80', targetRef: {name: a}},"
                             " {endpoint: '10.1.0.4:80', targetRef: {name: b}}]")),
            "subsets: [{addresses: [{ip: 10.1.0.4, targetRef: {name: b}}, {ip: 10.1.0.9}],"
            " ports: [{port: 80, protocol: TCP}]}]");
  const std::string subsets =
      "subsets: [{addresses: [{IP: 10.0.0.2}], ports: [{port: 1}]},"
      " {addresses: [{IP: 10.0.0.1}], ports: [{port: 1}]}]";
  for (const std::string_view version : legacy::kVersions) {
    CHECK_HAS(Shown("v1", View(version, "Endpoints", "endpoints: [junk], " + subsets)),
              "subsets: [{addresses: [{ip: 10.0.0.1}, {ip: 10.0.0.2}]}]");
  }
  for (const std::string text : {"10.0.0.1", "10.0.0.1:0", "10.0.0.1:x", "fd00::1:80"}) {
    CHECK(RefusedField(View("v1beta2", "Endpoints", "endpoints: ['" + text + "']")) ==
          "endpoints[0]");
  }
}

TEST_CASE("a minion's hostIP stands for one of its addresses") {
  const std::string internal = "{type: InternalIP, address: a}, {type: InternalIP, address: b}";
  const std::string old = "{type: LegacyHostIP, address: c}, {type: LegacyHostIP, address: d}, ";
  CHECK_HAS(Shown("v1beta1", View("v1", "Node", "status: {addresses: [" + internal + "]}")),
            "hostIP: a");
  CHECK_HAS(Shown("v1beta1", View("v1", "Node", "status: {addresses: [" + old + internal + "]}")),
            "hostIP: d");
  CHECK_HAS(Shown("v1", View("v1beta1", "Minion",
                             "hostIP: a, status: {addresses: [{type: ExternalIP, address: a}],"
                             " nodeInfo: {KubeProxyVersion: p}}")),
            "status: {addresses: [{type: ExternalIP}], nodeInfo: {kubeProxyVersion: p}}");
}

TEST_CASE("a binding names its pod, and a node as its target") {
  CHECK_HAS(Shown("v1", View("v1beta1", "Binding", "id: a, podID: b, host: c")),
            "metadata: {name: b}");
  CHECK_HAS(Shown("v1", View("v1beta3", "Binding", "target: {kind: Minion, name: c}")),
            "target: {kind: Node}");
  CHECK(RefusedField(View("v1beta3", "Binding", "target: {kind: Pod, name: c}")) == "target.kind");
  CHECK(RefusedField(View("v1beta3", "Binding", "")) == "target.name");
  CHECK(RefusedField(View("v1beta1", "Binding", "podID: b")) == "host");
}

TEST_CASE("a flat event's timestamp counts only without a firstTimestamp") {
  CHECK_HAS(Shown("v1", View("v1beta1", "Event",
                             "count: 5, timestamp: '2015-01-01T00:00:00Z',"
                             " firstTimestamp: '2014-01-01T00:00:00Z'")),
            "{count: 5, firstTimestamp: '2014-01-01T00:00:00Z', lastTimestamp: null}");
}

TEST_CASE("a short name gives each version's own resource") {
  const RestMapper mapper(LegacyScheme());
  CHECK(Ok(mapper.ForResource({"", "v1beta1", "rc"})).plural == "replicationControllers");
  CHECK(Ok(mapper.ForResource({"", "v1beta3", "rc"})).plural == "replicationcontrollers");
  CHECK(Ok(mapper.Resolve("po.v1beta2")).gvk.version == "v1beta2");
  CHECK(Ok(mapper.Resolve("no")).gvk == GroupVersionKind{"", "v1", "Node"});
}

TEST_CASE("a codec writes a node by the name that its version has for one") {
  const std::string version = GENERATE("v1beta1", "v1beta2", "v1beta3", "v1");
  const Codec codec(LegacyScheme(), {.versions = {{"", version}}});
  const std::string kind = legacy::IsFlat(version) ? "Minion" : "Node";
  for (const std::string suffix : {"", "List"}) {
    for (const Object& node :
         {View("v1", "Node" + suffix, ""), View("v1beta1", "Minion" + suffix, ""),
          View("v1beta1", "Node" + suffix, ""), View("v1beta3", "Minion" + suffix, "")}) {
      CHECK(Ok(PeekKind(Ok(codec.Encode(node, Format::kJson)), Format::kJson)) ==
            GroupVersionKind{"", version, kind + suffix});
    }
  }
}

}  // namespace
}  // namespace keelson::test
