// SPDX-License-Identifier: Apache-2.0
#include <atomic>

#include "http/handlers.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/base/yaml.h"
#include "keelson/client/discovery.h"
#include "keelson/client/manifest.h"
#include "keelson/controller/manager.h"
#include "support/test_cluster.h"

namespace keelson::test {
namespace {

using core::v1::Secret;

// Notes whether a reply has held the data of the test's Secret, in protobuf or in JSON.
class SecretSniffer final : public http::Transport {
 public:
  explicit SecretSniffer(std::shared_ptr<http::Transport> next) : next_(std::move(next)) {}

  absl::StatusOr<std::unique_ptr<http::Reply>> Send(const Context& ctx,
                                                    http::Request request) override {
    KEELSON_ASSIGN_OR_RETURN(auto reply, next_->Send(ctx, std::move(request)));
    return std::make_unique<Sniffed>(std::move(reply), seen);
  }

  std::atomic<bool> seen = false;

 private:
  class Sniffed final : public http::Reply {
   public:
    Sniffed(std::unique_ptr<http::Reply> reply, std::atomic<bool>& flag)
        : reply_(std::move(reply)), flag_(flag) {}
    int status() const override { return reply_->status(); }
    const http::Headers& headers() const override { return reply_->headers(); }
    absl::StatusOr<bool> Read(const Context& ctx, std::string& out) override {
      absl::StatusOr<bool> more = reply_->Read(ctx, out);
      if (out.find("hunter") != out.npos || out.find("aHVudGVy") != out.npos) flag_ = true;
      return more;
    }

   private:
    std::unique_ptr<http::Reply> reply_;
    std::atomic<bool>& flag_;
  };

  std::shared_ptr<http::Transport> next_;
};

Secret PasswordNamed(const std::string& name) {
  Secret secret;
  secret.mutable_metadata()->set_name(name);
  (*secret.mutable_data())["password"] = "hunter2";
  return secret;
}

absl::Status LabelAsSeen(PartialObjectMetadata& object) {
  (*object.mutable_metadata()->mutable_labels())["seen"] = "yes";
  return absl::OkStatus();
}

TEST_CASE("a Secret's metadata is read, watched, edited and deleted without its data") {
  FOR_EACH_CLUSTER(cluster);
  const Context ctx = TestContext();
  const Api<Secret> whole(cluster.client(), cluster.namespace_name());
  const Secret created = Ok(whole.Create(ctx, PasswordNamed("a")));
  const auto sniffer = std::make_shared<SecretSniffer>(cluster.transport());
  const Client client(sniffer);
  const std::string& own = cluster.namespace_name();

  const Api<PartialObjectMetadata> secrets = Api<Secret>(client, own).Metadata();
  const ObjectList<PartialObjectMetadata> list = Ok(secrets.List(ctx));
  CHECK(list.items.at(0).metadata().uid() == created.metadata().uid());
  CHECK(Ok(secrets.Get(ctx, "a")).metadata().uid() == created.metadata().uid());
  CHECK(ToApiStatus(secrets.Get(ctx, "b").status()).details().name() == "b");

  auto watch = Ok(secrets.Watch(ctx, {.resource_version = list.resource_version}));
  CHECK(Ok(secrets.Modify(ctx, "a", LabelAsSeen)).metadata().labels().at("seen") == "yes");
  CHECK(Ok(watch.Next(ctx)).value().object.metadata().labels().at("seen") == "yes");
  REQUIRE_OK(secrets.Patch(ctx, "a", PatchType::kMerge,
                           Ok(ParseYaml("metadata: {finalizers: [example.com/f]}"))));
  CHECK_FALSE(Ok(secrets.DeleteAndGet(ctx, "a")).gone);
  CHECK(Ok(whole.Get(ctx, "a")).data().at("password") == "hunter2");

  REQUIRE_OK(whole.Create(ctx, PasswordNamed("b")));
  CHECK(Ok(secrets.DeleteAndGet(ctx, "b")).gone);
  REQUIRE_OK(whole.Create(ctx, PasswordNamed("c")));
  CHECK_OK(secrets.DeleteCollection(ctx));
  CHECK_FALSE(sniffer->seen);
  REQUIRE_OK(Api<Secret>(client, own).Get(ctx, "a"));
  CHECK(sniffer->seen);
}

TEST_CASE("metadata alone cannot be written over an object") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  const Context ctx = TestContext();
  const Api<Secret> whole(cluster.client(), cluster.namespace_name());
  REQUIRE_OK(whole.Apply(ctx, PasswordNamed("a")));
  const Api<Unstructured> loose(cluster.client(), MetadataOf<Secret>(), cluster.namespace_name());
  const Api<PartialObjectMetadata> typed = whole.Metadata();
  for (const ObjectApi& source : {typed.untyped(), loose.untyped()}) {
    for (const Object& partial : {Ok(source.Get(ctx, "a")), Ok(source.List(ctx)).items.at(0)}) {
      for (const ObjectApi& api : {source, whole.untyped()}) {
        CHECK(absl::IsInvalidArgument(api.Update(ctx, partial).status()));
        CHECK(absl::IsInvalidArgument(api.Apply(ctx, partial).status()));
        CHECK(absl::IsInvalidArgument(api.Create(ctx, partial).status()));
      }
    }
  }
  CHECK(Ok(whole.Get(ctx, "a")).data().at("password") == "hunter2");
}

TEST_CASE("a custom kind's metadata is listed and watched, and its deletion gives the object") {
  FOR_EACH_CLUSTER(cluster);
  const Context ctx = TestContext();
  const std::string& own = cluster.namespace_name();
  const std::string group = own + ".example.com";
  const std::vector<Unstructured> applied = Ok(ApplyManifest(
      ctx, cluster.client(),
      "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, "
      "metadata: {name: voles." +
          group + "}, spec: {group: " + group +
          ", scope: Namespaced, names: {kind: Vole, plural: voles}, versions: [{name: v1, "
          "served: true, storage: true, schema: {openAPIV3Schema: {type: object, "
          "x-kubernetes-preserve-unknown-fields: true}}}]}}\n---\n"
          "{apiVersion: " +
          group + "/v1, kind: Vole, metadata: {name: a, namespace: " + own + "}, size: 3}"));
  const Discovery discovery(cluster.client());
  const Api<Unstructured> whole(cluster.client(), Ok(discovery.Find(ctx, applied[1].gvk())), own);
  const Api<PartialObjectMetadata> voles = whole.Metadata();
  const ObjectList<PartialObjectMetadata> list = Ok(voles.List(ctx));
  CHECK(list.items.at(0).metadata().name() == "a");
  auto watch = Ok(voles.Watch(ctx, {.resource_version = list.resource_version}));
  REQUIRE_OK(voles.Modify(ctx, "a", LabelAsSeen));
  CHECK(Ok(watch.Next(ctx)).value().type == EventType::kModified);
  CHECK(Ok(voles.DeleteAndGet(ctx, "a", {.dry_run = true})).gone);

  const Deleted<Unstructured> deleted = Ok(whole.DeleteAndGet(ctx, "a"));
  CHECK(deleted.gone);
  CHECK(deleted.object["size"] == 3);
  CHECK(Ok(watch.Next(ctx)).value().type == EventType::kDeleted);
  if (cluster_via == ClusterVia::kReal) {
    CHECK(IsExpired(Ok(voles.Watch(ctx, {.resource_version = "1"})).Next(ctx).status()));
  }
  const ObjectApi definitions(cluster.client(), Ok(discovery.Find(ctx, applied[0].gvk())));
  CHECK_FALSE(Ok(definitions.DeleteAndGet(ctx, "voles." + group)).gone);
}

TEST_CASE("a Manager caches, owns and watches metadata alone") {
  FOR_EACH_CLUSTER(cluster);
  const Context ctx = TestContext();
  const std::string& own = cluster.namespace_name();
  Secret owned = PasswordNamed("a");
  meta::v1::OwnerReference& owner = *owned.mutable_metadata()->add_owner_references();
  core::v1::ConfigMap map;
  map.mutable_metadata()->set_name("owner");
  map = Ok(Api<core::v1::ConfigMap>(cluster.client(), own).Create(ctx, map));
  REQUIRE_OK(FromValue(Ok(ParseYaml("{apiVersion: v1, kind: ConfigMap, name: owner, uid: '" +
                                    map.metadata().uid() + "', controller: true}")),
                       owner));

  Counter reconciled;
  Counter watched;
  const auto reconcile = [&](const Context& /*ctx*/, const core::v1::ConfigMap& seen) {
    if (seen.metadata().name() == "owner") reconciled.Raise();
    return Next::OnChange();
  };
  const auto keys = [&](const Unstructured& secret) {
    if (secret.metadata().name() == "a") watched.Raise();
    return std::vector<ObjectKey>();
  };
  const auto sniffer = std::make_shared<SecretSniffer>(cluster.transport());
  const Client client(sniffer);
  Manager manager(client, {.namespace_ = own});
  const Cache<PartialObjectMetadata> secrets(manager.GetCache(MetadataOf<Secret>()));
  manager.Add(Controller<core::v1::ConfigMap>("maps", {}, reconcile)
                  .Owns(MetadataOf<Secret>())
                  .Watches(MetadataOf<Secret>(), keys));
  manager.Start();
  REQUIRE(reconciled.Await(1));

  REQUIRE_OK(Api<Secret>(cluster.client(), own).Create(ctx, owned));
  CHECK(reconciled.Await(2));
  CHECK(watched.Await(1));
  CHECK(Ok(secrets.Get({own, "a"}))->metadata().owner_references(0).name() == "owner");
  CHECK_OK(manager.Stop());
  CHECK_FALSE(sniffer->seen);
}

}  // namespace
}  // namespace keelson::test
