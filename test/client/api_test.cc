// SPDX-License-Identifier: Apache-2.0
#include "keelson/client/api.h"

#include <fstream>
#include <stop_token>
#include <thread>

#include "absl/strings/str_replace.h"
#include "client/scripted_server.h"
#include "gizmo.pb.h"
#include "keelson/api/apps/v1/types.pb.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/api/core/v1/endpoints.pb.h"
#include "keelson/api/core/v1/event.pb.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/api/core/v1/service.pb.h"
#include "keelson/api/discovery/v1/types.pb.h"
#include "keelson/api/events/v1/types.pb.h"
#include "keelson/base/yaml.h"
#include "keelson/client/discovery.h"
#include "keelson/client/manifest.h"
#include "support/temp_dir.h"
#include "support/test_cluster.h"

namespace keelson::test {
namespace {

using core::v1::ConfigMap;

constexpr char kWorkloadSpec[] =
    "selector: {matchLabels: {a: b}}, "
    "template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}";

template <MessageType T>
T MessageFrom(const std::string& yaml) {
  T message;
  REQUIRE_OK(FromValue(Ok(ParseYaml(yaml)), message));
  return message;
}

template <MessageType T>
Api<T> ApiOf(const TestCluster& cluster) {
  return Api<T>(cluster.client(), cluster.namespace_name());
}

template <MessageType T>
T CreateIn(const TestCluster& cluster, const std::string& yaml) {
  return Ok(ApiOf<T>(cluster).Create(TestContext(), MessageFrom<T>(yaml)));
}

// The same objects, through JSON.
template <MessageType T>
Api<Unstructured> JsonApiOf(const TestCluster& cluster) {
  return {cluster.client(), KindOf<T>(), cluster.namespace_name()};
}

std::string NamesIn(const ObjectList<ConfigMap>& list) {
  std::string names;
  for (const ConfigMap& map : list.items) names += map.metadata().name();
  return names;
}

// With NS for the cluster's namespace.
std::string ForCluster(const TestCluster& cluster, const std::string& text) {
  return absl::StrReplaceAll(text, {{"NS", cluster.namespace_name()}});
}

TEST_CASE("an object is created, read, updated and deleted, with the server's errors") {
  FOR_EACH_CLUSTER(cluster);
  const Context ctx = TestContext();
  const auto maps = ApiOf<ConfigMap>(cluster);
  const auto wanted = MessageFrom<ConfigMap>("{metadata: {name: a}, data: {k: one}}");
  CHECK_OK(maps.Create(ctx, wanted, {.dry_run = true}));
  CHECK(IsNotFound(maps.Get(ctx, "a").status()));

  const ConfigMap first = Ok(maps.Create(ctx, wanted));
  CHECK(first.metadata().managed_fields(0).manager() == "keelson");
  CHECK(IsAlreadyExists(maps.Create(ctx, wanted).status()));
  const absl::Status invalid =
      maps.Create(ctx, MessageFrom<ConfigMap>("{metadata: {name: A_}}")).status();
  CHECK(ToApiStatus(invalid).details().causes(0).field() == "metadata.name");

  // With no namespace, a write goes to its object's own.
  const Api<ConfigMap> all(cluster.client());
  ConfigMap second = first;
  (*second.mutable_data())["k"] = "two";
  CHECK_FALSE(Ok(all.Update(ctx, second)).created);
  CHECK(IsConflict(maps.Update(ctx, first).status()));
  CHECK(Ok(maps.Get(ctx, "a")).data().at("k") == "two");
  CHECK(absl::IsInvalidArgument(all.Get(ctx, "a").status()));
  CHECK(absl::IsInvalidArgument(all.DeleteCollection(ctx, {.labels = "none=none"})));
  CHECK(absl::IsInvalidArgument(maps.Delete(ctx, "")));
  CHECK(absl::IsInvalidArgument(maps.untyped().Create(ctx, core::v1::Secret()).status()));

  CHECK(IsConflict(maps.Delete(ctx, "a", {.uid = "another"})));
  CHECK_OK(maps.Delete(ctx, "a", {.dry_run = true}));
  CHECK_OK(maps.Delete(ctx, "a", {.uid = first.metadata().uid()}));
  CHECK(IsNotFound(maps.Delete(ctx, "a")));

  const auto endpoints = MessageFrom<core::v1::Endpoints>("{metadata: {name: e}}");
  CHECK(Ok(ApiOf<core::v1::Endpoints>(cluster).Update(ctx, endpoints)).created);
}

TEST_CASE("a list is paged, selected and deleted") {
  FOR_EACH_CLUSTER(cluster);
  const Context ctx = TestContext();
  const auto maps = ApiOf<ConfigMap>(cluster);
  const ListOptions ours = {.labels = "set", .page_size = 2};
  CHECK(Ok(maps.List(ctx, ours)).items.empty());
  CHECK(Ok(JsonApiOf<ConfigMap>(cluster).List(ctx, ours)).items.empty());
  for (const std::string name : {"a", "b", "c", "d", "e"}) {
    CreateIn<ConfigMap>(cluster, "{metadata: {name: " + name + ", labels: {set: " + name + "}}}");
  }
  const ObjectList<ConfigMap> whole = Ok(maps.List(ctx, ours));
  CHECK(NamesIn(whole) == "abcde");
  CHECK(whole.continue_token.empty());
  CHECK_FALSE(whole.resource_version.empty());
  const ObjectList<ConfigMap> page = Ok(maps.ListPage(ctx, ours));
  CHECK(NamesIn(page) == "ab");
  CHECK(NamesIn(Ok(maps.List(ctx, {.labels = "set", .continue_token = page.continue_token}))) ==
        "cde");
  std::string pages;
  const auto visit = [&pages](const ObjectList<ConfigMap>& next) {
    pages += NamesIn(next) + ".";
    return pages.size() < 10 ? absl::OkStatus() : absl::AbortedError("enough");
  };
  CHECK_OK(maps.ForEachPage(ctx, ours, visit));
  CHECK(absl::IsAborted(maps.ForEachPage(ctx, ours, visit)));
  CHECK(pages == "ab.cd.e.ab.");
  CHECK(NamesIn(Ok(maps.List(ctx, {.fields = "metadata.name=c"}))) == "c");
  // Items come with no kind of their own.
  CHECK(Ok(JsonApiOf<ConfigMap>(cluster).List(ctx, ours)).items.at(4).gvk().kind == "ConfigMap");

  REQUIRE_OK(maps.DeleteCollection(ctx, {.labels = "set in (a,e)"}));
  CHECK(NamesIn(Ok(maps.List(ctx, ours))) == "bcd");
}

TEST_CASE("a watch gives every change, however long, and a stop ends it when idle") {
  FOR_EACH_CLUSTER(cluster);
  const Context ctx = TestContext();
  const auto maps = ApiOf<ConfigMap>(cluster);
  const WatchOptions from_now = {.fields = "metadata.name=a",
                                 .resource_version = Ok(maps.List(ctx)).resource_version};
  Watch<ConfigMap> typed = Ok(maps.Watch(ctx, from_now));
  Watch<Unstructured> json = Ok(JsonApiOf<ConfigMap>(cluster).Watch(ctx, from_now));
  std::string value;
  for (int i = 0; i < 400'000; ++i) value += "é";
  ConfigMap map = CreateIn<ConfigMap>(cluster, "{metadata: {name: a}}");
  (*map.mutable_data())["k"] = value;
  REQUIRE_OK(maps.Update(ctx, map));
  REQUIRE_OK(maps.Delete(ctx, "a"));

  for (const EventType type : {EventType::kAdded, EventType::kModified, EventType::kDeleted}) {
    const WatchEvent<ConfigMap> event = Ok(typed.Next(ctx)).value();
    const WatchEvent<Unstructured> same = Ok(json.Next(ctx)).value();
    CHECK(event.type == type);
    CHECK(same.type == type);
    if (type == EventType::kAdded) continue;
    CHECK((event.object.data().at("k") == value));
    CHECK((same.object["data"]["k"].as_string() == value));
  }
  const std::stop_source stop;
  const std::jthread stopper([&stop] { stop.request_stop(); });
  CHECK(absl::IsCancelled(typed.Next(ctx.WithStop(stop.get_token())).status()));
}

TEST_CASE("Modify starts again on a conflict, and writes nothing needless") {
  FOR_EACH_CLUSTER(cluster);
  const Context ctx = TestContext();
  const auto maps = ApiOf<ConfigMap>(cluster);
  CreateIn<ConfigMap>(cluster, "{metadata: {name: a}}");
  int calls = 0;
  const ConfigMap both = Ok(maps.Modify(ctx, "a", [&](ConfigMap& map) {
    (*map.mutable_data())["mine"] = "1";
    map.mutable_metadata()->clear_resource_version();
    if (++calls > 1) return absl::OkStatus();
    return maps.Patch(ctx, "a", PatchType::kMerge, Ok(ParseYaml("data: {theirs: x}"))).status();
  }));
  CHECK(calls == 2);
  CHECK(both.data().size() == 2);

  CHECK(IsConflict(maps.Modify(ctx, "a",
                               [&](ConfigMap& map) {
                                 ++calls;
                                 map.clear_data();
                                 return absl::AbortedError("the edit's own");
                               })
                       .status()));
  CHECK(calls == 3);
  CHECK(absl::IsInvalidArgument(maps.Modify(ctx, "a",
                                            [](ConfigMap& map) {
                                              map.mutable_metadata()->set_name("b");
                                              return absl::OkStatus();
                                            })
                                    .status()));
  const ConfigMap same =
      Ok(maps.Modify(ctx, "a", [](ConfigMap& /*map*/) { return absl::OkStatus(); }));
  CHECK(same.metadata().resource_version() == both.metadata().resource_version());
}

TEST_CASE("each type of patch works, and an unknown field warns or is refused") {
  FOR_EACH_CLUSTER(cluster);
  const Context ctx = TestContext();
  std::vector<std::string> warnings;
  const Client client(cluster.transport(),
                      {.on_warning = [&](std::string_view text) { warnings.emplace_back(text); }});
  const Api<ConfigMap> maps(client, cluster.namespace_name());
  const std::pair<PatchType, std::string> patches[] = {
      {PatchType::kApply, "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: x}}"},
      {PatchType::kJson, "[{op: add, path: /data/b, value: x}]"},
      {PatchType::kMerge, "data: {c: x}"},
      {PatchType::kStrategic, "data: {d: x}"}};
  std::size_t keys = 0;
  for (const auto& [type, patch] : patches) {
    CHECK(Ok(maps.Patch(ctx, "a", type, Ok(ParseYaml(patch)))).data().size() == ++keys);
  }
  const Value typo = Value::Map{{"dada", 1}};
  CHECK_OK(maps.Patch(ctx, "a", PatchType::kMerge, typo));
  CHECK(warnings == std::vector<std::string>{R"(unknown field "dada")"});
  CHECK_FALSE(maps.Patch(ctx, "a", PatchType::kMerge, typo, {.strict = true}).ok());
}

TEST_CASE("a typed apply owns only what it sets, and a read object can be applied") {
  FOR_EACH_CLUSTER(cluster);
  using apps::v1::Deployment;
  const Context ctx = TestContext();
  const auto deployments = ApiOf<Deployment>(cluster);
  const Deployment stale = CreateIn<Deployment>(
      cluster, std::string("{metadata: {name: a}, spec: {") + kWorkloadSpec + "}}");
  const auto scaled = MessageFrom<Deployment>("{metadata: {name: a}, spec: {replicas: 0}}");
  CHECK(IsConflict(deployments.Apply(ctx, scaled, {.manager = "scaler"}).status()));
  const Deployment applied =
      Ok(deployments.Apply(ctx, scaled, {.manager = "scaler", .force = true}));
  CHECK(applied.spec().replicas() == 0);
  const Value metadata = ToValue(applied.metadata());
  Value owned;
  for (const Value& entry : metadata["managedFields"].as_array()) {
    if (entry["manager"] == "scaler") owned = entry["fieldsV1"];
  }
  CHECK(owned == Ok(ParseYaml("{'f:spec': {'f:replicas': {}}}")));
  CHECK(Ok(deployments.Apply(ctx, stale, {.force = true})).spec().replicas() == 1);
}

TEST_CASE("an apply keeps the characters that YAML refuses or takes for line breaks") {
  FOR_EACH_CLUSTER(cluster);
  const std::string text = "a\x7f \u0085 \u0099\ufffe \u2028 \U0001F600z";
  auto map = MessageFrom<ConfigMap>("{metadata: {name: a}}");
  (*map.mutable_data())["k"] = text;
  const auto maps = ApiOf<ConfigMap>(cluster);
  REQUIRE_OK(maps.Apply(TestContext(), map));
  CHECK(Ok(maps.Get(TestContext(), "a")).data().at("k") == text);
}

TEST_CASE("a typed apply sends a zero that was set, and so undoes a change") {
  FOR_EACH_CLUSTER(cluster);
  using apps::v1::Deployment;
  const Context ctx = TestContext();
  const auto deployments = ApiOf<Deployment>(cluster);
  const auto with = [](const std::string& spec, const std::string& pod) {
    return "{metadata: {name: a}, spec: {selector: {matchLabels: {a: b}}, " + spec +
           ", template: {metadata: {labels: {a: b}}, spec: {" + pod + "}}}}";
  };
  CreateIn<Deployment>(cluster, with("paused: true, minReadySeconds: 5",
                                     "hostNetwork: true, hostname: h, containers: [{name: c, "
                                     "image: i, tty: true, ports: [{containerPort: 80}]}]"));
  auto wanted = MessageFrom<Deployment>(
      with("paused: false, minReadySeconds: 0",
           "hostNetwork: false, hostname: '', containers: [{name: c, tty: false, "
           "ports: [{containerPort: 80, protocol: ''}]}]"));
  wanted.mutable_metadata()->set_uid("");
  const Deployment applied = Ok(deployments.Apply(ctx, wanted, {.manager = "a", .force = true}));
  CHECK_FALSE(applied.spec().paused());
  CHECK(applied.spec().min_ready_seconds() == 0);
  const core::v1::PodSpec& pod = applied.spec().template_().spec();
  CHECK_FALSE(pod.host_network());
  CHECK(pod.hostname().empty());
  CHECK_FALSE(pod.containers(0).tty());
  CHECK(pod.containers(0).image() == "i");
  CHECK(pod.containers(0).ports_size() == 1);

  // In an object that was read, nobody has set the zeros.
  const Deployment again = Ok(deployments.Apply(ctx, applied, {.manager = "b"}));
  CHECK(ToJson(again.metadata()).find("f:hostPID") == std::string::npos);
}

TEST_CASE("status and scale are written through their subresources") {
  FOR_EACH_CLUSTER(cluster);
  using apps::v1::Deployment;
  const Context ctx = TestContext();
  const auto deployments = ApiOf<Deployment>(cluster);
  Deployment made = CreateIn<Deployment>(
      cluster, std::string("{metadata: {name: a}, spec: {replicas: 0, ") + kWorkloadSpec + "}}");
  CHECK(Ok(deployments.GetScale(ctx, "a")) == 0);
  const auto collisions = [](absl::StatusOr<Deployment> result) {
    return Ok(std::move(result)).status().collision_count();
  };
  CHECK(collisions(deployments.ApplyStatus(
            ctx, MessageFrom<Deployment>("{metadata: {name: a}, status: {collisionCount: 1}}"))) ==
        1);
  made.mutable_metadata()->clear_resource_version();
  made.mutable_status()->set_collision_count(2);
  CHECK(collisions(deployments.UpdateStatus(ctx, made)) == 2);
  CHECK(collisions(deployments.PatchStatus(ctx, "a", PatchType::kMerge,
                                           Ok(ParseYaml("status: {collisionCount: 3}")))) == 3);
  CHECK(collisions(deployments.ModifyStatus(ctx, "a", [](Deployment& deployment) {
          deployment.mutable_status()->set_collision_count(4);
          return absl::OkStatus();
        })) == 4);
  REQUIRE_OK(deployments.Scale(ctx, "a", 3));
  CHECK(Ok(deployments.GetScale(ctx, "a")) == 3);
}

TEST_CASE("a pod is bound once, and evicted") {
  FOR_EACH_CLUSTER(cluster);
  const Context ctx = TestContext();
  REQUIRE_OK(ApplyManifest(
      ctx, cluster.client(),
      ForCluster(
          cluster,
          "{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: NS}}")));
  const auto pods = ApiOf<core::v1::Pod>(cluster);
  const auto pod = CreateIn<core::v1::Pod>(cluster, R"({metadata: {name: a}, spec: {
    schedulerName: none, automountServiceAccountToken: false, volumes: [{name: v, emptyDir: {}}],
    containers: [{name: c, image: i}]}})");
  CHECK(ToValue(pod)["spec"]["automountServiceAccountToken"] == Value(false));
  CHECK(pod.spec().volumes(0).volume_source().has_empty_dir());

  REQUIRE_OK(pods.Bind(ctx, "a", "nowhere"));
  CHECK(IsConflict(pods.Bind(ctx, "a", "elsewhere")));
  CHECK(Ok(pods.Get(ctx, "a")).spec().node_name() == "nowhere");
  // Rounded down, it would remove the pod at once.
  REQUIRE_OK(pods.Delete(ctx, "a", {.grace_period = absl::Milliseconds(1)}));
  CHECK(Ok(pods.Get(ctx, "a")).metadata().deletion_grace_period_seconds() == 1);
  REQUIRE_OK(pods.Evict(ctx, "a", {.grace_period = absl::ZeroDuration()}));
  CHECK(IsNotFound(pods.Get(ctx, "a").status()));
}

TEST_CASE("unset, zero and null keep their meanings on the way there and back") {
  FOR_EACH_CLUSTER(cluster);
  const Context ctx = TestContext();
  for (const auto& [replicas, stored] :
       {std::pair{"replicas: 0, ", 0}, std::pair{"replicas: null, ", 1}, std::pair{"", 1}}) {
    const auto made = CreateIn<apps::v1::Deployment>(
        cluster,
        std::string("{metadata: {generateName: a}, spec: {") + replicas + kWorkloadSpec + "}}");
    CHECK(made.spec().replicas() == stored);
  }
  const auto daemons = CreateIn<apps::v1::DaemonSet>(
      cluster, std::string("{metadata: {name: a}, spec: {") + kWorkloadSpec + "}}");
  CHECK(ToValue(daemons)["status"] ==
        Ok(ParseYaml("{currentNumberScheduled: 0, numberMisscheduled: 0, "
                     "desiredNumberScheduled: 0, numberReady: 0}")));

  using discovery::v1::EndpointSlice;
  CreateIn<EndpointSlice>(cluster, "{metadata: {name: a}, addressType: IPv4, endpoints: []}");
  const Value slice = ToValue(Ok(JsonApiOf<EndpointSlice>(cluster).Get(ctx, "a")));
  CHECK(MessageFrom<EndpointSlice>(ToYaml(slice)).endpoints().empty());

  CreateIn<core::v1::Event>(
      cluster, ForCluster(cluster, "{metadata: {name: a}, involvedObject: {namespace: NS}}"));
  CHECK(ToValue(Ok(ApiOf<events::v1::Event>(cluster).Get(ctx, "a")))["eventTime"].is_null());
}

TEST_CASE("a target port stays the number or the string that it was") {
  FOR_EACH_CLUSTER(cluster);
  const auto services = ApiOf<core::v1::Service>(cluster);
  const auto create = [&](const std::string& name, const std::string& port) {
    return services.Create(
        TestContext(),
        MessageFrom<core::v1::Service>(
            "{metadata: {name: " + name +
            "}, spec: {clusterIP: None, ports: [{port: 1, targetPort: " + port + "}]}}"));
  };
  CHECK(Ok(create("a", "8080")).spec().ports(0).target_port().int_val() == 8080);
  CHECK(Ok(create("b", "http")).spec().ports(0).target_port().str_val() == "http");
  CHECK(IsInvalid(create("c", "'8080'").status()));
  // Answered with the object, where a ConfigMap's deletion is answered with a Status.
  CHECK_OK(services.Delete(TestContext(), "a"));
}

TEST_CASE("discovery gives the names of resources, and guesses none") {
  FOR_EACH_CLUSTER(cluster);
  const Context ctx = TestContext();
  const Discovery served(cluster.client());
  const std::pair<GroupVersionKind, std::string> plurals[] = {
      {{"", "v1", "Endpoints"}, "endpoints"},
      {{"discovery.k8s.io", "", "EndpointSlice"}, "endpointslices"},
      {{"networking.k8s.io", "v1", "Ingress"}, "ingresses"},
      {{"networking.k8s.io", "", "NetworkPolicy"}, "networkpolicies"},
      {{"", "", "Event"}, "events"},
      {{"events.k8s.io", "", "Event"}, "events"}};
  for (const auto& [gvk, plural] : plurals) {
    CHECK(Ok(served.Find(ctx, gvk)).group_resource() == GroupResource{gvk.group, plural});
  }
  CHECK(Ok(served.Resolve(ctx, "deploy")).gvk == KindOf<apps::v1::Deployment>().gvk);
  CHECK_FALSE(Ok(Ok(served.Mapper(ctx)).Resolve("no")).namespaced);
  CHECK(IsNotFound(served.Find(ctx, {"apps", "v9", "Deployment"}).status()));
  const std::vector<DiscoveredResource> resources = Ok(served.Refresh(ctx));
  const auto deployments = std::ranges::find_if(
      resources, [](const DiscoveredResource& one) { return one.kind.plural == "deployments"; });
  REQUIRE(deployments != resources.end());
  CHECK(deployments->subresources == std::vector<std::string>{"scale", "status"});
}

TEST_CASE("a folder's CRD is served before its objects are applied, and takes a user's type") {
  FOR_EACH_CLUSTER(cluster);
  const Context ctx = TestContext();
  const std::string& own = cluster.namespace_name();
  const Client client(cluster.transport(), {.default_namespace = own});
  const GroupVersionKind gvk = {own + ".example.com", "v1", "Mouse"};
  CHECK(IsNotFound(Discovery(client).Find(ctx, gvk).status()));
  const TempDir folder;
  std::ofstream(folder / "README.md") << "not: [a manifest";
  std::ofstream(folder / "1.yml") << ForCluster(cluster, R"(
apiVersion: v1
kind: List
items:
- {apiVersion: NS.example.com/v1, kind: Mouse, metadata: {name: a}, spec: {size: 3}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: NS-2}}
)");
  std::ofstream(folder / "2.yaml") << ForCluster(cluster, R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: mice.NS.example.com}
spec:
  group: NS.example.com
  scope: Namespaced
  names: {kind: Mouse, plural: mice}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: NS-2}}
)");
  const std::vector<Unstructured> applied = Ok(ApplyManifestPath(ctx, client, folder.path()));
  std::string kinds;
  for (const Unstructured& object : applied) kinds += object.gvk().kind + " ";
  REQUIRE(kinds == "Namespace CustomResourceDefinition Mouse ConfigMap ");

  Kind kind = Ok(Discovery(client).Find(ctx, gvk));
  CHECK(Ok(Api<Unstructured>(client, kind, own).Get(ctx, "a"))["spec"]["size"] == 3);
  kind.prototype = &servertest::Gizmo::default_instance();
  const ObjectApi mice(client, kind, own);
  CHECK_OK(mice.Modify(ctx, "a", [](Object& mouse) {
    mouse.As<servertest::Gizmo>().mutable_spec()->set_size(4);
    return absl::OkStatus();
  }));
  CHECK(Ok(mice.List(ctx)).items.at(0).As<servertest::Gizmo>().spec().size() == 4);
  kind.plural = "mouses";
  CHECK(IsNotFound(ObjectApi(client, kind, own).Get(ctx, "a").status()));

  for (const Unstructured& shared : {applied[0], applied[1]}) {
    const ObjectApi api(client, Ok(Discovery(client).Find(ctx, shared.gvk())));
    CHECK_OK(api.Delete(ctx, shared.metadata().name()));
  }
}

TEST_CASE("a deletion gives the object, and says whether it is gone") {
  FOR_EACH_CLUSTER(cluster);
  const Context ctx = TestContext();
  const auto maps = ApiOf<ConfigMap>(cluster);
  CreateIn<ConfigMap>(cluster, "{metadata: {name: a}, data: {k: v}}");
  CHECK(IsConflict(maps.DeleteAndGet(ctx, "a", {.uid = "other"}).status()));
  CHECK(IsConflict(maps.DeleteAndGet(ctx, "a", {.resource_version = "1"}).status()));
  const Deleted<ConfigMap> map = Ok(maps.DeleteAndGet(ctx, "a"));
  CHECK(map.gone);
  CHECK(map.object.data().at("k") == "v");
  CHECK(IsNotFound(maps.DeleteAndGet(ctx, "a").status()));

  CreateIn<ConfigMap>(cluster, "metadata: {name: b, finalizers: [example.com/f]}");
  const Deleted<ConfigMap> held = Ok(maps.DeleteAndGet(ctx, "b"));
  CHECK_FALSE(held.gone);
  CHECK(held.object.metadata().has_deletion_timestamp());

  const auto pods = ApiOf<core::v1::Pod>(cluster);
  CreateIn<core::v1::Pod>(
      cluster, "{metadata: {name: p}, spec: {nodeName: n1, containers: [{name: c, image: i}]}}");
  CHECK_FALSE(Ok(pods.DeleteAndGet(ctx, "p")).gone);
  CHECK(Ok(pods.DeleteAndGet(ctx, "p", {.grace_period = absl::ZeroDuration()})).gone);
  CHECK(IsNotFound(pods.Get(ctx, "p").status()));

  CreateIn<core::v1::Service>(cluster, "{metadata: {name: s}, spec: {ports: [{port: 80}]}}");
  CHECK(Ok(ApiOf<core::v1::Service>(cluster).DeleteAndGet(ctx, "s")).gone);
  // The finalizer of "b" keeps it.
  const Api<core::v1::Namespace> namespaces(cluster.client());
  CHECK_FALSE(Ok(namespaces.DeleteAndGet(ctx, cluster.namespace_name())).gone);
}

TEST_CASE("a deletion that meets a newer version gives that one") {
  const auto version = [](const std::string& number) {
    return Turn{.pieces = {R"({"metadata":{"name":"a","resourceVersion":")" + number + R"("}})"}};
  };
  const ScriptedServer server{version("1"), FailureTurn(409, "Conflict"), version("2"),
                              Turn{.pieces = {R"({"kind":"Status","status":"Success"})"}}};
  const auto deleted = Ok(Api<ConfigMap>(server.client(), "n").DeleteAndGet(TestContext(), "a"));
  CHECK(deleted.object.metadata().resource_version() == "2");
  CHECK_THAT(server.requests().at(3).body, Contains(R"("resourceVersion":"2")"));
}

TEST_CASE("a manifest's error names the file and the object, and a malformed one changes nothing") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  const Context ctx = TestContext();
  const TempDir folder;
  CHECK(IsNotFound(ApplyManifestPath(ctx, cluster.client(), folder.path()).status()));
  CHECK(IsNotFound(ApplyManifestPath(ctx, cluster.client(), folder / "absent").status()));
  const struct {
    const char* second;
    const char* mentions;
    Reason reason;
    bool first_applied;
  } cases[] = {
      {"a: [", "line", Reason::kBadRequest, false},
      {"{apiVersion: v1, kind: Secret}", "metadata.name", Reason::kBadRequest, false},
      {"{apiVersion: v1, kind: Secret, metadata: {name: s, lables: {}}}", "lables",
       Reason::kBadRequest, false},
      {"{apiVersion: v1, kind: Secret, metadata: {name: S_}}", R"(Secret "S_")", Reason::kInvalid,
       true},
      {"{apiVersion: v1, kind: Mouse, metadata: {name: m}}", R"(Mouse "m")", Reason::kNotFound,
       true},
  };
  std::ofstream(folder / "a.json")
      << R"({"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"}})";
  for (const auto& row : cases) {
    std::ofstream(folder / "b.yaml") << row.second;
    const absl::Status error = ApplyManifestPath(ctx, cluster.client(), folder.path()).status();
    CAPTURE(error);
    CHECK(ReasonOf(error) == row.reason);
    CHECK(MessageOf(error).find("b.yaml") != std::string::npos);
    CHECK(MessageOf(error).find(row.mentions) != std::string::npos);
    CHECK(Api<ConfigMap>(cluster.client(), "default").Get(ctx, "a").ok() == row.first_applied);
  }
}

}  // namespace
}  // namespace keelson::test
