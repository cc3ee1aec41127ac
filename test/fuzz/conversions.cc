// SPDX-License-Identifier: Apache-2.0
//
// The input is a core object in JSON, of v1 or of a historical version.
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/samples.h"
#include "keelson/base/json.h"
#include "keelson/legacy/scheme.h"
#include "keelson/runtime/diff.h"
#include "legacy/serving/dialect.h"

namespace keelson::fuzz {
namespace {

// In v1. Random objects seldom have the values that conversions treat specially.
constexpr std::string_view kStoredObjects[] = {
    R"({kind: Pod, metadata: {name: a, namespace: b, resourceVersion: "7", labels: {c: d}},
        spec: {restartPolicy: Always, dnsPolicy: ClusterFirst, nodeName: n1,
               volumes: [{name: v, hostPath: {path: /a}}],
               containers: [{name: c, image: i, command: [x], args: [z], imagePullPolicy: Never,
                             env: [{name: A, value: b}], ports: [{containerPort: 80}],
                             volumeMounts: [{name: v, mountPath: /b}],
                             securityContext: {privileged: true, runAsUser: 1},
                             resources: {limits: {cpu: 500m, memory: 1Gi}},
                             livenessProbe: {httpGet: {port: web}}}]},
        status: {phase: Running, podIP: 192.0.2.1, conditions: [{type: Ready, status: "True"}],
                 containerStatuses: [{name: c, state: {running: {}}}]}})",
    R"({kind: ReplicationController, metadata: {name: a},
        spec: {replicas: 2, selector: {a: b},
               template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c}]}}}})",
    R"({kind: Service, metadata: {name: a},
        spec: {type: LoadBalancer, clusterIP: None, externalIPs: [192.0.2.1],
               ports: [{name: p, port: 80, targetPort: web}, {name: q, port: 53, protocol: UDP}]},
        status: {loadBalancer: {ingress: [{ip: 192.0.2.2}]}}})",
    R"({kind: Endpoints, metadata: {name: a},
        subsets: [{addresses: [{ip: 192.0.2.1, targetRef: {kind: Pod, name: p}}, {ip: "fd00::1"}],
                   notReadyAddresses: [{ip: 192.0.2.2}], ports: [{port: 80, protocol: TCP}]}]})",
    R"({kind: Node, metadata: {name: a}, spec: {podCIDR: 192.0.2.0/24},
        status: {capacity: {cpu: 1500m, memory: 1Ki}, conditions: [{type: Ready, status: "True"}],
                 addresses: [{type: InternalIP, address: 192.0.2.1}]}})",
    R"({kind: Event, metadata: {name: a}, involvedObject: {kind: Node, name: b}, source: {host: h}})",
    R"({kind: Namespace, metadata: {name: a}, spec: {finalizers: [kubernetes]}})",
    R"({kind: Secret, metadata: {name: a}, type: Opaque, data: {a: YQ==}})",
    R"({kind: Binding, metadata: {name: a}, target: {name: n1}})",
    R"({kind: List, items: [{apiVersion: v1, kind: NodeList, items: [{metadata: {name: a}}]}]})",
};

const std::vector<Object>& StoredObjects() {
  static const std::vector<Object> objects = [] {
    std::vector<Object> decoded;
    for (const std::string_view text : kStoredObjects) {
      Value tree = SeedTree(text);
      tree.Ensure("apiVersion") = "v1";
      decoded.push_back(Must(AnyCodec().Decode(ToJson(tree)), "a seed decodes"));
    }
    return decoded;
  }();
  return objects;
}

bool Unconvertible(const absl::Status& status) {
  return Refused(status, {Reason::kInvalid, Reason::kBadRequest});
}

// `stored` is in v1.
void CheckView(const Object& stored, std::string_view version) {
  Texts lost;
  const absl::StatusOr<Object> view = legacy::ConvertTo(version, stored, &lost);
  if (Unconvertible(view.status())) return;
  const Object fetched = Must(
      AnyCodec().Decode(Must(Encode(*view, Format::kJson), "a view encodes")), "a view reads back");
  if (legacy::KindIn("v1", stored.gvk().kind)->plural.empty()) return;
  const absl::StatusOr<Object> updated = legacy::UpdateFromView(stored, fetched);
  if (Unconvertible(updated.status())) return;
  RequireSameTree(ToValue(stored), ToValue(*updated), "a GET and then a PUT changes nothing");
}

void CheckConversions(std::string_view input) {
  absl::StatusOr<Value> tree = ParseJson(input);
  if (!tree.ok()) return;
  const std::string version = (*tree)["apiVersion"].as_string();
  const Kind* kind = legacy::KindIn(version, (*tree)["kind"].as_string());
  if (kind == nullptr) return;
  if (version != "v1") legacy::ServerDialectOf(version).respell(*kind, *tree);
  absl::StatusOr<Object> object = FromValue(*tree, *kind);
  if (Refused(object.status())) return;
  if (version == "v1") {
    for (const std::string_view old : legacy::kVersions) CheckView(*object, old);
    return;
  }

  for (const Object& stored : StoredObjects()) {
    if (stored.gvk() != legacy::KindIn("v1", kind->gvk.kind)->gvk) continue;
    const absl::StatusOr<Object> updated = legacy::UpdateFromView(stored, *object);
    if (Unconvertible(updated.status())) continue;
    RequireOk(legacy::ConvertTo(version, *updated).status(), "what a version wrote it can show");
  }
  LegacyScheme().Default(*object);
  Texts lost;
  const absl::StatusOr<Object> created = legacy::ConvertTo("v1", *object, &lost);
  if (Unconvertible(created.status())) return;
  RequireOk(legacy::ConvertTo(version, *created).status(), "what a version wrote it can show");
  CheckView(*created, version);
}

std::vector<Kind> HistoricalKinds() {
  std::vector<Kind> kinds = LegacyScheme().kinds();
  std::erase_if(
      kinds, [](const Kind& kind) { return !kind.gvk.group.empty() || kind.gvk.version == "v1"; });
  return kinds;
}

Texts ConversionSeeds() {
  Texts seeds;
  for (const Object& stored : StoredObjects()) {
    seeds.push_back(ToJson(ToValue(stored)));
    seeds.push_back(ToJson(ToValue(SmallObject(*LegacyScheme().Find(stored.gvk()), 0))));
    for (const std::string_view version : legacy::kVersions) {
      seeds.push_back(ToJson(ToValue(Must(legacy::ConvertTo(version, stored), "a seed converts"))));
    }
  }
  for (const Kind& kind : HistoricalKinds()) seeds.push_back(ToJson(ToValue(SmallObject(kind, 0))));
  return seeds;
}

}  // namespace

Target ConversionsTarget() {
  return {"conversions", CheckConversions, ConversionSeeds,
          [] {
            return WordsOf(HistoricalKinds(), {"v1", "Waiting", "Terminated", "PullAlways", "UDP",
                                               "192.0.2.1:80", "[fd00::1]:80", "LegacyHostIP"});
          },
          true};
}

}  // namespace keelson::fuzz
