// SPDX-License-Identifier: Apache-2.0
#include "controlplane/legacy_cluster.h"
#include "keelson/client/api.h"
#include "keelson/legacy/client.h"
#include "keelson/legacy/flat.pb.h"
#include "keelson/legacy/scheme.h"
#include "keelson/legacy/v1beta3.pb.h"
#include "keelson/runtime/rest_mapper.h"

namespace keelson::test {
namespace {

Client LegacyClient(Cluster& api) {
  return Client(api.server().Connect(), {.dialects = LegacyClientDialects()});
}

TEST_CASE("the mapper and the request builder give each version its own names") {
  const RestMapper mapper(LegacyScheme());
  const Client client(nullptr, {.dialects = LegacyClientDialects()});
  const auto target = [&](const char* kind, const char* version, const char* fields) {
    const Kind found = Ok(mapper.ForKind({"", kind}, {version}));
    return Ok(RequestBuilder(client, "GET", found.gvk.group_version())
                  .Prefix("watch")
                  .Namespace("n")
                  .Resource(found.plural)
                  .Fields(fields)
                  .Target());
  };
  CHECK(target("ReplicationController", "v1beta1", "status.replicas=1") ==
        "/api/v1beta1/watch/replicationControllers?fields=currentState.replicas%3D1&namespace=n");
  CHECK(target("ReplicationController", "v1beta3", "") ==
        "/api/v1beta3/watch/namespaces/n/replicationcontrollers");
  CHECK(target("Pod", "v1beta2", "status.phase=Pending") ==
        "/api/v1beta2/watch/pods?fields=DesiredState.Status%3DWaiting&namespace=n");
  CHECK(target("Pod", "v1beta2", "DesiredState.Host=") ==
        "/api/v1beta2/watch/pods?fields=DesiredState.Host%3D&namespace=n");
  CHECK(target("Pod", "v1beta3", "spec.nodeName=a") ==
        "/api/v1beta3/watch/namespaces/n/pods?fieldSelector=spec.host%3Da");
  CHECK(Ok(mapper.ForKind({"", "Pod"})).gvk.version == "v1");
  CHECK(Ok(mapper.ForResource({"", "v1beta2", "minions"})).gvk.kind == "Minion");
  CHECK(Ok(mapper.ForResource({"", "v1beta1", "replicationcontroller"})).plural ==
        "replicationControllers");
}

template <typename Pod>
void CheckEveryCall(const std::string& version, const std::string& manifest) {
  INFO(version);
  LegacyCluster api;
  const Context ctx = TestContext();
  const Kind& kind = *legacy::KindIn(version, "Pod");
  const Api<Pod> all(LegacyClient(api), kind);
  const Api<Pod> pods = all.In("shop");
  api.AddPod("other");

  Pod pod;
  REQUIRE_OK(FromValue(Yaml(manifest), pod));
  pod.mutable_metadata()->set_namespace_("shop");
  const Pod created = Ok(all.Create(ctx, pod));
  CHECK(created.metadata().self_link().starts_with("/api/" + version));
  CHECK(IsAlreadyExists(pods.Create(ctx, pod).status()));
  CHECK(Ok(pods.Get(ctx, "a")).metadata().uid() == created.metadata().uid());
  CHECK(Ok(pods.List(ctx, {.labels = "app=other", .page_size = 1})).items.size() == 1);
  const ObjectList<Pod> list =
      Ok(all.List(ctx, {.fields = "spec.nodeName=,status.phase=Pending", .page_size = 1}));
  CHECK(list.items.size() == 2);
  Watch<Pod> watch = Ok(pods.Watch(ctx, {.resource_version = list.resource_version}));

  pod = created;
  (*pod.mutable_metadata()->mutable_annotations())["k"] = "updated";
  CHECK_OK(all.Update(ctx, pod));
  CHECK(IsConflict(pods.Update(ctx, pod).status()));
  const WatchEvent<Pod> event = Ok(watch.Next(ctx)).value();
  CHECK(event.type == EventType::kModified);
  CHECK(event.object.metadata().annotations().at("k") == "updated");

  CHECK_OK(pods.Modify(ctx, "a", [](Pod& edited) {
    (*edited.mutable_metadata()->mutable_annotations())["k"] = "modified";
    return absl::OkStatus();
  }));
  CHECK(absl::IsInvalidArgument(pods.Modify(ctx, "a",
                                            [](Pod& edited) {
                                              edited.mutable_metadata()->clear_resource_version();
                                              return absl::OkStatus();
                                            })
                                    .status()));
  CHECK(api.Get(kV1 + "pods/a")["metadata"]["annotations"]["k"] == "modified");
  CHECK_OK(pods.Bind(ctx, "a", "n1"));
  CHECK_OK(pods.Delete(ctx, "a", {.grace_period = absl::ZeroDuration()}));

  const absl::Status missing = pods.Get(ctx, "a").status();
  CHECK(IsNotFound(missing));
  CHECK(ToApiStatus(missing).details().name() == "a");
}

TEST_CASE("a typed client speaks each historical version") {
  CheckEveryCall<legacy::flat::Pod>("v1beta1", FlatPod("a"));
  CheckEveryCall<legacy::flat::Pod>("v1beta2", FlatPod("a"));
  CheckEveryCall<legacy::v1beta3::Pod>(
      "v1beta3", "{metadata: {name: a}, spec: {containers: [{name: c, image: i}]}}");
}

TEST_CASE("a typed client needs no Kind for the version that its type declares") {
  LegacyCluster api;
  legacy::flat::Minion minion;
  minion.mutable_metadata()->set_id("n1");
  CHECK_OK(Api<legacy::flat::Minion>(LegacyClient(api)).Create(TestContext(), minion));
  CHECK(NamesIn(api.Get("/api/v1/nodes")) == "n1 ");
}

}  // namespace
}  // namespace keelson::test
