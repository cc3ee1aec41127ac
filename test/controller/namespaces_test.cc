// SPDX-License-Identifier: Apache-2.0
//
// One cache over several namespaces.
#include "controller/informed.h"
#include "keelson/controller/manager.h"
#include "support/cluster.h"

namespace keelson::test {
namespace {

using core::v1::ConfigMap;
using core::v1::Secret;

// The namespaces "a", "b" and "c", and a user who may read ConfigMaps in some of them.
struct Tenants {
  Tenants() {
    for (const std::string name : {"a", "b", "c"}) {
      cluster.Create("/api/v1/namespaces", "{metadata: {name: " + name + "}}");
    }
  }

  void Grant(const std::string& space) const {
    const std::string rbac = "/apis/rbac.authorization.k8s.io/v1/namespaces/" + space;
    cluster.Create(rbac + "/roles", R"({metadata: {name: r}, rules: [
        {apiGroups: [""], resources: [configmaps], verbs: [list, watch]}]})");
    cluster.Create(rbac + "/rolebindings", R"({metadata: {name: r}, roleRef: {kind: Role, name: r},
        subjects: [{kind: User, name: tenant}]})");
  }
  Api<ConfigMap> In(const std::string& space) const { return Api<ConfigMap>(admin, space); }

  Cluster cluster;
  const Client admin{cluster.server().Connect()};
  const Client tenant{cluster.server().Connect({.name = "tenant"}), {.logger = Logger()}};
};

// Sends the requests about one namespace down a line of their own.
class ForkedLine final : public http::Transport {
 public:
  ForkedLine(const std::shared_ptr<http::Transport>& server, const std::string& space)
      : branch(server), server_(server), path_("/namespaces/" + space + "/") {}

  absl::StatusOr<std::unique_ptr<http::Reply>> Send(const Context& ctx,
                                                    http::Request request) override {
    http::Transport& way = request.target.find(path_) == std::string::npos ? *server_ : branch;
    return way.Send(ctx, std::move(request));
  }

  FaultyLine branch;

 private:
  const std::shared_ptr<http::Transport> server_;
  const std::string path_;
};

TEST_CASE("a manager of several namespaces needs a Role in each, and knows of no other") {
  const Tenants it;
  for (const std::string space : {"a", "b", "c"}) PutValue(it.In(space), "m", space);
  for (const char* space : {"a", "b"}) it.Grant(space);
  Journal ran;
  Manager manager(it.tenant, {.namespace_ = "b", .namespaces = {"a", "a"}});
  manager.Add(Controller<ConfigMap>("maps", {}, [&](const Context&, const ConfigMap& map) {
    ran.Note(NameAndValue(map));
    return Next::OnChange();
  }));
  const Cache<ConfigMap> cache = manager.GetCache<ConfigMap>();
  const Index<ConfigMap> by_name =
      cache.AddIndex([](const ConfigMap& map) { return Lines{map.metadata().name()}; });
  manager.Start();

  CHECK(ran.Take(2) == Lines{"m=a", "m=b"});
  CHECK(NamesAndValues(cache.List()) == Lines{"m=a", "m=b"});
  CHECK(NamesAndValues(cache.List("b")) == Lines{"m=b"});
  CHECK(NamesAndValues(by_name.Find("m")) == Lines{"m=a", "m=b"});
  CHECK(IsNotFound(cache.Get({"a", "other"}).status()));
  const ConfigMap outside = Ok(it.In("c").Get(TestContext(), "m"));
  for (const absl::Status& read : {cache.Get({"c", "m"}).status(), cache.List("c").status(),
                                   cache.WaitFor(TestContext(), outside)}) {
    CHECK(absl::IsFailedPrecondition(read));
    CHECK_THAT(MessageOf(read), test::Contains("does not watch the namespace \"c\", only: a, b"));
  }
  CHECK(absl::IsFailedPrecondition(cache.Get({"", "m"}).status()));
}

TEST_CASE("each namespace syncs, lags and lists again by itself") {
  FOR_EACH_CLUSTER(cluster);
  const std::string& quick = cluster.namespace_name();
  const std::string slow = quick + "-slow";
  core::v1::Namespace second;
  second.mutable_metadata()->set_name(slow);
  REQUIRE_OK(Api<core::v1::Namespace>(cluster.client()).Create(TestContext(), second));
  const Api<ConfigMap> quick_maps(cluster.client(), quick);
  const Api<ConfigMap> slow_maps(cluster.client(), slow);
  const auto line = std::make_shared<ForkedLine>(cluster.transport(), slow);
  const bool streaming = GENERATE(false, true);
  const Informer<ConfigMap> informer(
      Api<ConfigMap>(Client(line)),
      {.labels = "v", .namespaces = {quick, slow}, .streaming_lists = streaming});
  const Cache<ConfigMap> cache = informer.cache();
  const Context now = Context().WithTimeout(absl::ZeroDuration());
  PutValue(slow_maps, "old", "slow");
  line->branch.Cut();
  const BackgroundCall running([&](const Context& ctx) { return informer.Run(ctx); });

  REQUIRE_OK(
      cache.WaitFor(TestContext(), Ok(quick_maps.Create(TestContext(), ValueMap("a", "1")))));
  CHECK(NamesAndValues(cache.List(quick)) == Lines{"a=1"});
  CHECK(IsNotFound(cache.Get({quick, "old"}).status()));
  CHECK(absl::IsUnavailable(cache.Get({slow, "old"}).status()));
  CHECK_THAT(MessageOf(cache.List()), test::Contains("in the namespace \"" + slow));
  CHECK_FALSE(cache.synced());
  line->branch.Mend();
  REQUIRE_OK(cache.WaitFor(TestContext(), PutValue(slow_maps, "b", "1")));
  REQUIRE_OK(cache.WaitFor(TestContext(), PutValue(slow_maps, "b", "2")));

  line->branch.Cut();
  REQUIRE_OK(slow_maps.Delete(TestContext(), "old"));
  const std::string behind = PutValue(slow_maps, "b", "3");
  const std::string overwritten = PutValue(quick_maps, "a", "2");
  CHECK_OK(cache.WaitFor(TestContext(), PutValue(quick_maps, "a", "3")));
  CHECK_OK(cache.WaitFor(now, overwritten));
  CHECK(absl::IsDeadlineExceeded(cache.WaitFor(now, behind)));
  line->branch.ExpireNextWatch();
  line->branch.Mend();

  REQUIRE_OK(cache.WaitFor(TestContext(), behind));
  CHECK(NamesAndValues(cache.List()) == Lines{"a=3", "b=3"});
  CHECK_OK(Api<core::v1::Namespace>(cluster.client()).Delete(TestContext(), slow));
}

TEST_CASE("the handlers of a cache of several namespaces are called one at a time") {
  const Tenants it;
  const Lines spaces = {"a", "b", "c"};
  for (int i = 0; i < 60; ++i) PutValue(it.In(spaces[i % 3]), "m" + std::to_string(i), "1");
  const Informer<ConfigMap> informer(Api<ConfigMap>(it.admin), {.namespaces = spaces});
  std::size_t calls = 0;
  int out_of_step = 0;
  const auto handler = [&](const CacheChange<ConfigMap>&) {
    std::this_thread::yield();
    if (calls++ / 2 + 1 != informer.cache().size()) ++out_of_step;
  };
  const Subscription first = informer.cache().Subscribe(handler);
  const Subscription second = informer.cache().Subscribe(handler);
  const BackgroundCall running([&](const Context& ctx) { return informer.Run(ctx); });
  REQUIRE_OK(informer.cache().WaitForSync(TestContext()));

  CHECK(calls == 120);
  CHECK(out_of_step == 0);
}

TEST_CASE("a kind may have its own namespaces, or all, and a cluster-scoped one has none") {
  const Tenants it;
  for (const std::string space : {"a", "b", "c"}) PutValue(it.In(space), "m", space);
  Manager manager(it.admin, {.namespaces = {"a", "b"},
                             .informers = {For<ConfigMap>({.namespaces = {"c"}}),
                                           For<Secret>({.namespaces = {kAllNamespaces}})}});
  const auto maps = manager.GetCache<ConfigMap>();
  const auto secrets = manager.GetCache<Secret>();
  const auto spaces = manager.GetCache<core::v1::Namespace>();
  manager.Start();
  for (const ObjectCache& cache : {maps.untyped(), secrets.untyped(), spaces.untyped()}) {
    REQUIRE_OK(cache.WaitForSync(TestContext()));
  }

  CHECK(NamesAndValues(maps.List()) == Lines{"m=c"});
  CHECK(IsNotFound(secrets.Get({"default", "none"}).status()));
  CHECK_OK(spaces.Get({"", "c"}));
}

TEST_CASE("namespaces that cannot be watched fail the manager with the cause") {
  const Tenants it;
  it.Grant("a");
  const auto run = [&](const Kind& kind, const ManagerOptions& options) {
    Manager manager(it.tenant, options);
    manager.GetCache(kind);
    return MessageOf(manager.Run(TestContext()));
  };
  const Kind& maps = KindOf<ConfigMap>();
  CHECK_THAT(run(maps, {.namespaces = {"a,b"}}), test::Contains("\"a,b\", which cannot be"));
  CHECK_THAT(run(maps, {.namespaces = {"a", ""}}), test::Contains("an empty name"));
  CHECK_THAT(run(KindOf<core::v1::Namespace>(),
                 {.informers = {For<core::v1::Namespace>({.namespaces = {"a"}})}}),
             test::Contains("cluster-scoped"));
  CHECK_THAT(
      run(maps, {.namespaces = {"a", "b"},
                 .informers = {For<ConfigMap>({.refusal_timeout = absl::Milliseconds(50)})}}),
      test::Contains("in the namespace \"b\": cannot list") && test::Contains("forbidden"));
}

}  // namespace
}  // namespace keelson::test
