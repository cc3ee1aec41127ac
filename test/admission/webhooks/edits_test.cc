// SPDX-License-Identifier: Apache-2.0
//
// What a webhook is shown of an object, and what becomes of its edits.
#include "admission/webhooks/hooks.h"
#include "crd/widgets.h"

namespace keelson::test {
namespace {

using Causes = std::vector<std::string>;

// Has widgets, and a mutating webhook for them that answers with the patch.
class PatchedWidgets : public HookedCluster {
 public:
  explicit PatchedWidgets(const std::string& operations) {
    Define(*this, WidgetCrd(R"({type: object, properties: {note: {type: string},
        color: {type: string, default: red}, maybe: {type: string, nullable: true},
        parts: {type: array, items: {type: object, properties: {size: {type: integer}}}}}})",
                            "{subresources: {status: {}}}"));
    Serve("a", Patching(operations));
    Configure(*this, kMutating, {WebhookFor("a", "widgets, widgets/status")});
  }
};

TEST_CASE("a null that a patch puts in a custom object is refused where the schema has no room") {
  const PatchedWidgets cluster(R"([{op: add, path: /spec/note, value: null},
                                   {op: add, path: /spec/parts, value: [{size: null}]}])");
  const Answer refused = cluster.Post(kWidgetsPath, WidgetYaml("{}"));
  CHECK(refused.code == 422);
  CHECK_THAT(MessageIn(refused),
             test::Contains("spec.note") && test::Contains("spec.parts[0].size"));
}

TEST_CASE("a patch's null is refused also where its webhook has another version than the URL") {
  HookedCluster cluster;
  const std::string spec = "{type: object, properties: {note: {type: string}}}";
  Value crd = WidgetCrd(spec);
  crd.Ensure("spec")
      .Ensure("versions")
      .mutable_array()
      .push_back(WidgetCrd(spec, "{name: v2, storage: false}")["spec"]["versions"].as_array()[0]);
  Define(cluster, crd);
  cluster.Serve("a", Patching("[{op: add, path: /spec/note, value: null}]"));
  Value hook = WebhookFor("a", "widgets");
  hook.Ensure("rules").mutable_array().at(0).Ensure("apiVersions") = Value::Array{"v2"};
  Configure(cluster, kMutating, {hook});
  CHECK(cluster.Post(kWidgetsPath, WidgetYaml("{}")).Causes() == Causes{"TypeInvalid spec.note"});
}

TEST_CASE("a patch's null passes if it is allowed, defaulted, unknown or not to be stored") {
  const PatchedWidgets cluster(R"([
      {op: add, path: /spec, value: {maybe: null, color: null, unknown: null}},
      {op: add, path: /status, value: null}])");
  CHECK(cluster.Create(kWidgetsPath, WidgetYaml("{}"))["spec"] ==
        Yaml("{maybe: null, color: red}"));
  CHECK(cluster.MergePatch(kWidgetPath, "{}")["metadata"]["generation"] == 1);
  CHECK(cluster.MergePatch(std::string(kWidgetPath) + "/status", "{}").code == 200);
}

TEST_CASE("a patch cannot take a custom object's kind or version away") {
  const std::string key = GENERATE("kind", "apiVersion");
  const PatchedWidgets cluster("[{op: remove, path: /" + key + "}]");
  const Answer refused = cluster.Post(kWidgetsPath, WidgetYaml("{}"));
  CHECK(refused.code == 500);
  CHECK_THAT(MessageIn(refused), test::Contains("its " + key));
}

TEST_CASE("a patch can add to a list that was sent empty") {
  const HookedCluster cluster;
  cluster.Serve("a", Patching(R"([{op: add, path: /rules/-,
                                   value: {verbs: [get], apiGroups: [''], resources: [pods]}}])"));
  Configure(cluster, kMutating, {WebhookFor("a", "roles")});
  const std::string roles = "/apis/rbac.authorization.k8s.io/v1/namespaces/default/roles";
  CHECK(cluster.Post(roles, "{metadata: {name: a}, rules: []}")["rules"].as_array().size() == 1);
  CHECK(cluster.Post(roles, "{metadata: {name: b}}").code == 500);
}

TEST_CASE("a patch can neither set a uid nor lift the caller's precondition") {
  const HookedCluster cluster;
  cluster.Create(kMaps, kMap);
  Configure(cluster, kMutating, {WebhookFor("a", "configmaps")});
  cluster.Serve("a", Patching("[{op: add, path: /metadata/uid, value: ''}]"));
  CHECK(cluster.Send("PUT", kMaps + "/a", Yaml("{metadata: {name: a, uid: other}}")).code == 409);

  cluster.Serve("a", Patching("[{op: add, path: /metadata/uid, value: u}]"));
  CHECK(cluster.Send("PUT", kMaps + "/a", Yaml(kMap)).Causes() == Causes{"Invalid metadata.uid"});
  const Answer applied =
      cluster.Send("PATCH", kMaps + "/b?fieldManager=m",
                   Yaml("{apiVersion: v1, kind: ConfigMap, metadata: {name: b}}"),
                   "application/apply-patch+yaml");
  CHECK(applied.code == 201);
  CHECK(applied["metadata"]["uid"] != "u");
}

TEST_CASE("a name that one mutating webhook gives is not the request's for the next") {
  const HookedCluster cluster;
  cluster.Serve("a", Patching("[{op: add, path: /metadata/name, value: given}]"));
  const auto next = cluster.Serve("b");
  Configure(cluster, kMutating, {WebhookFor("a", "configmaps"), WebhookFor("b", "configmaps")});
  CHECK(cluster.Create(kMaps, "{metadata: {generateName: a-}}")["metadata"]["name"] == "given");
  const Value request = next->Take().at(0);
  CHECK(request["name"].is_null());
  CHECK(request["object"]["metadata"]["name"] == "given");
}

TEST_CASE("a validating webhook sees a new claim with no phase, and no malformed review") {
  const HookedCluster cluster;
  const auto hook = cluster.Serve("a");
  Configure(cluster, kValidating,
            {WebhookFor(
                "a", "persistentvolumeclaims, selfsubjectaccessreviews, selfsubjectrulesreviews")});
  const Value claim = cluster.Create("/api/v1/namespaces/default/persistentvolumeclaims", R"({
      metadata: {name: a}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1}}}})");
  CHECK(claim["status"]["phase"] == "Pending");
  CHECK(hook->Take().at(0)["object"]["status"] == Value(Value::Map()));

  const std::string reviews = "/apis/authorization.k8s.io/v1/selfsubject";
  CHECK(cluster.Post(reviews + "accessreviews", "{spec: {}}").code == 422);
  CHECK(cluster.Post(reviews + "rulesreviews", "{spec: {}}").code == 400);
  CHECK(hook->Take().empty());
  cluster.Create(reviews + "accessreviews", "{metadata: {uid: u}, spec: {resourceAttributes: {}}}");
  CHECK(hook->Take().at(0)["object"]["metadata"]["uid"].is_null());
}

TEST_CASE("a mutating webhook sees a DaemonSet's generation annotation") {
  const HookedCluster cluster;
  const auto hook = cluster.Serve("a");
  Configure(cluster, kMutating, {WebhookFor("a", "daemonsets")});
  const Value set = cluster.Create("/apis/apps/v1/namespaces/default/daemonsets", R"({
      metadata: {name: a}, spec: {selector: {matchLabels: {a: b}},
        template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}}})");
  const std::string key = "deprecated.daemonset.template.generation";
  CHECK(hook->Take().at(0)["object"]["metadata"]["annotations"][key] == "0");
  CHECK(set["metadata"]["annotations"][key] == "1");
}

}  // namespace
}  // namespace keelson::test
