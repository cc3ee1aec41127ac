// SPDX-License-Identifier: Apache-2.0
//
// One object of each kind, in the flat versions, v1beta3 and v1.
#include "keelson/meta/v1/envelope.pb.h"
#include "legacy/views.h"

namespace keelson::test {
namespace {

struct Example {
  std::string kind, flat, v1beta3, v1;
};

std::vector<Example> Examples() {
  const std::string container =
      "containers: [{name: c, image: 'till:2', command: [/till], args: [-v],"
      " resources: {limits: {cpu: 250m, memory: 64Mi}}, env: [{name: MODE, value: fast}],"
      " volumeMounts: [{name: d, mountPath: /d}]}],"
      " restartPolicy: Never, volumes: [{name: d, hostPath: {path: /srv/till}}]";
  const std::string till =
      "metadata: {name: till, namespace: shop, resourceVersion: '41', labels: {app: till}}";
  const std::string controller =
      "metadata: {name: web}, status: {replicas: 1}, spec: {replicas: 2, selector: {app: web},"
      " template: {metadata: {labels: {app: web}}, spec: {containers: [{name: c, image: "
      "'web:1'}]}}}";
  const std::string service =
      "metadata: {name: web}, spec: {ports: [{port: 80, targetPort: http}], selector: {app: web},"
      " sessionAffinity: ClientIP, ";
  const std::string node =
      "metadata: {name: n1}, status: {addresses: [{type: InternalIP, address: 192.0.2.11}],"
      " capacity: {cpu: 1500m, memory: 1Gi}, conditions: [{type: Ready, status: 'True'}]}";
  const std::string binding = "metadata: {name: till}, target: {name: n1}";
  const std::string shop = "spec: {finalizers: [kubernetes]}, status: {phase: Active}, ";
  const std::string nested_shop = shop + "metadata: {name: shop, labels: {team: a}}";
  const std::string secret = "metadata: {name: pin}, data: {k: MTIz}, type: Opaque";
  const std::string event =
      "metadata: {name: till.1}, involvedObject: {kind: Pod, name: till}, reason: pulled,"
      " source: {component: kubelet, host: n1}, firstTimestamp: '2015-04-01T10:00:00Z',"
      " lastTimestamp: '2015-04-01T10:00:00Z', count: 1";
  const std::string failure =
      "status: Failure, message: 'pods \"x\" not found', reason: NotFound, code: 404, ";
  const std::string secrets =
      "metadata: {resourceVersion: '57'},"
      " items: [{metadata: {name: pin, namespace: shop, resourceVersion: '52'}, type: Opaque}]";
  const std::string grace = "gracePeriodSeconds: 10";
  return {
      {"Pod",
       "id: till, namespace: shop, resourceVersion: 41, labels: {app: till},"
       " desiredState: {host: n1, manifest: {restartPolicy: {never: {}},"
       "  volumes: [{name: d, source: {hostDir: {path: /srv/till}}}],"
       "  containers: [{name: c, image: 'till:2', entrypoint: [/till], command: [-v], cpu: 250,"
       "   memory: 67108864, env: [{name: MODE, value: fast}],"
       "   volumeMounts: [{name: d, mountPath: /d}]}]}},"
       " currentState: {status: Terminated, Condition: [{kind: Ready, status: None}],"
       "  info: {c: {state: {termination: {exitCode: 3}}}}}",
       till + ", spec: {host: n1, " + container +
           "}, status: {phase: Failed, Condition: [{type: Ready, status: 'False'}],"
           " containerStatuses: [{name: c, state: {termination: {exitCode: 3}}}]}",
       till + ", spec: {nodeName: n1, " + container +
           "}, status: {phase: Failed, conditions: [{type: Ready, status: 'False'}],"
           " containerStatuses: [{name: c, state: {terminated: {exitCode: 3}}}]}"},
      {"ReplicationController",
       "id: web, currentState: {replicas: 1}, desiredState: {replicas: 2,"
       " replicaSelector: {app: web}, podTemplate: {labels: {app: web},"
       " desiredState: {manifest: {containers: [{name: c, image: 'web:1'}]}}}}",
       controller, controller},
      {"Service",
       "id: web, port: 80, containerPort: http, selector: {app: web}, portalIP: 10.0.0.20,"
       " createExternalLoadBalancer: true, publicIPs: [192.0.2.7], sessionAffinity: ClientIP",
       service + "portalIP: 10.0.0.20, createExternalLoadBalancer: true, publicIPs: [192.0.2.7]}",
       service + "clusterIP: 10.0.0.20, type: LoadBalancer, externalIPs: [192.0.2.7]}"},
      {"Endpoints",
       "id: web, protocol: TCP, endpoints: ['10.1.0.4:8080', '10.1.0.9:8080'],"
       " targetRefs: [{endpoint: '10.1.0.4:8080', targetRef: {kind: Pod, name: w1}}]",
       "metadata: {name: web}, subsets: [{ports: [{port: 8080, protocol: TCP}],"
       " addresses: [{IP: 10.1.0.4, targetRef: {kind: Pod, name: w1}}, {IP: 10.1.0.9}]}]",
       "metadata: {name: web}, subsets: [{ports: [{port: 8080, protocol: TCP}],"
       " addresses: [{ip: 10.1.0.4, targetRef: {kind: Pod, name: w1}}, {ip: 10.1.0.9}]}]"},
      {"Node",
       "id: n1, hostIP: 192.0.2.11, resources: {capacity: {cpu: '1.5', memory: 1073741824}},"
       " status: {conditions: [{kind: Ready, status: Full}]}",
       node, node},
      {"Binding", "podID: till, host: n1", binding, binding},
      {"Namespace", shop + "id: shop, labels: {team: a}", nested_shop, nested_shop},
      {"Secret", "id: pin, data: {k: MTIz}, type: Opaque", secret, secret},
      {"Event",
       "id: till.1, involvedObject: {kind: Pod, name: till}, reason: pulled, source: kubelet,"
       " host: n1, timestamp: '2015-04-01T10:00:00Z'",
       event, event},
      {"Status", failure + "creationTimestamp: null, details: {id: x, kind: pods}",
       failure + "metadata: {}, details: {id: x, kind: pods}",
       failure + "metadata: {}, details: {name: x, kind: pods}"},
      {"DeleteOptions", grace, grace, grace},
      {"SecretList",
       "creationTimestamp: null, resourceVersion: 57,"
       " items: [{id: pin, namespace: shop, resourceVersion: 52, type: Opaque}]",
       secrets, secrets},
  };
}

TEST_CASE("each example converts from every version to every other, and loses nothing") {
  for (const Example& example : Examples()) {
    const std::pair<std::string, std::string> forms[] = {{"v1beta1", example.flat},
                                                         {"v1beta2", example.flat},
                                                         {"v1beta3", example.v1beta3},
                                                         {"v1", example.v1}};
    for (const auto& [from, source] : forms) {
      for (const auto& [to, target] : forms) {
        CAPTURE(example.kind, from, to);
        const Object object = View(from, legacy::KindIn(from, example.kind)->gvk.kind, source);
        const Value shown = Shown(to, object);
        CHECK(shown["apiVersion"] == Value(to));
        // The flat versions write some things twice, which the examples leave out.
        CHECK_HAS(shown, "{" + target + "}");
        if (!legacy::IsFlat(to)) CHECK(shown == ToValue(View(to, example.kind, target)));

        std::vector<std::string> lost;
        CHECK(ToValue(Ok(legacy::ConvertTo(to, object, &lost))) == shown);
        CHECK(lost == std::vector<std::string>{});
      }
    }
  }
}

TEST_CASE("the keys that are always written appear in an empty flat pod") {
  const std::string manifest = "id: '', volumes: null, containers: null, restartPolicy: {}";
  CHECK(Shown("v1beta1", View("v1", "Pod", "")) ==
        Tree("{kind: Pod, apiVersion: v1beta1, creationTimestamp: null,"
             " desiredState: {manifest: {version: v1beta2, " +
             manifest + "}}, currentState: {manifest: {version: '', " + manifest + "}}}"));
}

TEST_CASE("a watch event's object and a List's items convert, and name their own kinds") {
  const std::string pin = "{kind: Secret, apiVersion: v1, metadata: {name: pin}, immutable: true}";
  const std::string flat_pin = "{kind: Secret, apiVersion: v1beta1, id: pin}";
  const Object list = View("v1", "List", "items: [" + pin + ", {kind: ConfigMap, apiVersion: v1}]");
  CHECK_HAS(Shown("v1beta1", list), "items: [" + flat_pin + ", {kind: ConfigMap, apiVersion: v1}]");
  CHECK_HAS(Shown("v1beta3", View("v1beta1", "List", "items: [" + flat_pin + "]")),
            "items: [{apiVersion: v1beta3, metadata: {name: pin}}]");

  meta::v1::WatchEvent event;
  REQUIRE_OK(FromValue(Tree("{type: DELETED, object: " + pin + "}"), event));
  std::vector<std::string> lost;
  CHECK_HAS(ToValue(Ok(legacy::ConvertTo("v1beta1", event, &lost))),
            "{type: DELETED, object: " + flat_pin + "}");
  REQUIRE_OK(legacy::ConvertTo("v1beta2", list, &lost));
  CHECK(lost == std::vector<std::string>{"object.immutable", "items[0].immutable"});
}

}  // namespace
}  // namespace keelson::test
