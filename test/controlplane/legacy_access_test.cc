// SPDX-License-Identifier: Apache-2.0
#include "controlplane/legacy_cluster.h"

namespace keelson::test {
namespace {

// Refuses the user "probe" everything, and gives as the reason what it was asked.
class EchoAuthorizer final : public Authorizer {
 public:
  Decision Authorize(const Context& /*ctx*/, const User& user, const Access& access) override {
    if (user.name != "probe") return {};
    return {Decision::kDeny, access.verb + "|" + access.resource.ToString() + "|" +
                                 access.resource.version + "|" + access.subresource + "|" +
                                 access.namespace_ + "|" + access.name};
  }
};

// Lets the user "u" do what `rules` say in one namespace.
void GrantIn(const Cluster& api, const std::string& namespace_name, const std::string& rules) {
  const std::string rbac = "/apis/rbac.authorization.k8s.io/v1/namespaces/" + namespace_name;
  api.Create(rbac + "/roles", "{metadata: {name: r}, rules: " + rules + "}");
  api.Create(
      rbac + "/rolebindings",
      "{metadata: {name: r}, roleRef: {kind: Role, name: r}, subjects: [{kind: User, name: u}]}");
}

TEST_CASE("an authorizer is asked the same of every spelling as of v1's") {
  const LegacyCluster api(
      {.server = {.api = {.authorizer = ChainAuthorizers(
                              {std::make_shared<EchoAuthorizer>(), DefaultAuthorizer()})}}});
  const RestClient probe = api.As({.name = "probe"});
  struct Spellings {
    std::string method;
    std::string v1;
    std::vector<std::string> others;
  };
  const Spellings cases[] = {
      {"GET",
       "nodes/n",
       {"1/minions/n", "2/nodes/n", "3/nodes/n", "1/minions/n?namespace=shop", "1/%6Dinions/n/"}},
      {"POST", "nodes", {"1/minions", "1/minions?namespace=shop"}},
      {"PUT", "nodes/n/status", {"2/minions/n/status"}},
      {"GET", "namespaces/a", {"1/namespaces/a", "1/namespaces/a?namespace=b", "3/namespaces/a"}},
      {"GET", "namespaces", {"1/namespaces?namespace=b"}},
      {"PUT", "namespaces/a/finalize", {"2/namespaces/a/finalize?namespace=b"}},
      {"DELETE",
       "namespaces/a/replicationcontrollers/r",
       {"1/replicationControllers/r?namespace=a",
        "3/namespaces/a/replicationcontrollers/r?namespace=b"}},
      {"GET",
       "namespaces/a/secrets/s",
       {"1/secrets/s?namespace=a&namespace=b", "1/secrets/s?n%61mespace=%61"}},
      {"GET",
       "namespaces/default/secrets/s",
       {"1/secrets/s", "2/secrets/s?namespace=&namespace=b", "1/secrets/s?Namespace=b"}},
      {"POST", "namespaces/default/pods", {"1/pods"}},
      {"GET",
       "secrets",
       {"1/secrets", "1/secrets?namespace=&namespace=a", "3/secrets?namespace=a",
        "1/secrets?fieldSelector=metadata.name%3Ds", "1/secrets?fields=&fields=name%3Ds",
        "1/secrets?fields=name!%3Ds", "1/secrets?fields=name%3Ds,bad%3D",
        "3/secrets?fields=name%3Ds"}},
      {"GET",
       "secrets?fieldSelector=metadata.name%3Ds",
       {"1/secrets?fields=name%3Ds", "2/secrets?fields=ID%3Ds"}},
      {"GET",
       "namespaces/a/pods?watch=1",
       {"1/watch/pods?namespace=a", "2/pods?watch=true&namespace=a", "3/watch/namespaces/a/pods"}},
      {"GET", "watch/namespaces/default/pods/p", {"1/watch/pods/p"}},
      {"POST", "namespaces/a/pods/p/binding", {"2/pods/p/binding?namespace=a"}},
      {"POST",
       "namespaces/a/services/s:web/proxy/x",
       {"1/proxy/services/s:web/x?namespace=a", "1/proxy/namespaces/a/services/s:web/x?namespace=b",
        "3/proxy/namespaces/a/services/s:web/status"}},
      {"GET",
       "namespaces/default/pods/p/proxy",
       {"1/proxy/pods/p", "1/redirect/pods/p", "3/redirect/namespaces/default/pods/p"}},
      {"GET",
       "nodes/n/proxy/x",
       {"1/proxy/minions/n/x?namespace=a", "2/redirect/minions/n", "3/proxy/nodes/n/x"}}};
  for (const Spellings& each : cases) {
    const Answer expected = probe.Send(each.method, "/api/v1/" + each.v1, nullptr);
    REQUIRE(expected.code == 403);
    for (const std::string& other : each.others) {
      INFO(each.method << " " << other);
      CHECK(probe.Send(each.method, "/api/v1beta" + other, nullptr)["message"] ==
            expected["message"]);
    }
  }
}

TEST_CASE("a role in one namespace reaches nothing outside it") {
  const LegacyCluster api;
  GrantIn(api, "default", "[{apiGroups: [''], resources: ['*'], verbs: ['*']}]");
  const Value pod = api.AddPod("a");
  api.Create("/api/v1/nodes", "{metadata: {name: n1}}");
  const RestClient user = api.As({.name = "u"});

  CHECK(user.Post(kBeta1 + "pods", FlatPod("a")).code == 201);
  CHECK(NamesIn(user.Get(kBeta1 + "pods?namespace=default&namespace=shop")) == "a ");
  CHECK(user.Get(kBeta1 + "pods/a?namespace=default&namespace=shop")["namespace"] == "default");
  for (const char* path :
       {"pods", "pods/a?namespace=shop", "minions/n1", "minions?namespace=default",
        "namespaces/shop?namespace=default", "namespaces/shop/pods/a?namespace=default",
        "watch/pods", "watch/minions/n1", "proxy/minions/n1/x",
        "proxy/namespaces/shop/pods/a/x?namespace=default"}) {
    INFO(path);
    CHECK(user.Get(kBeta1 + path).code == 403);
  }
  CHECK(user.Get(kBeta1 + "proxy/namespaces/default/minions/n1/x").code == 404);
  CHECK(user.Get(kBeta3 + "namespaces/default/nodes/n1").code == 404);

  CHECK(user.Post(kBeta1 + "pods", FlatPod("b", "namespace: shop")).code == 400);
  CHECK(user.Post(kBeta1 + "pods", FlatPod("b", "NameSpace: shop")).code == 400);
  CHECK(user.Post(kBeta1 + "pods", FlatPod("b", "NameSpace: shop, namespace: default")).code ==
        400);
  CHECK(user.Put(kBeta1 + "pods/a", Yaml(FlatPod("a", "namespace: shop"))).code == 400);
  CHECK(user.MergePatch(kBeta1 + "pods/a", "{namespace: shop}").code == 400);
  CHECK(user.Post(kBeta1 + "bindings", "{podID: a, host: n1, namespace: shop}").code == 400);
  CHECK(NamesIn(api.Get(kV1 + "pods")) == "a ");
  CHECK(api.Get(kV1 + "pods/a").body == pod);
}

TEST_CASE("a right to one name reaches no other") {
  const LegacyCluster api;
  GrantIn(api, "shop",
          "[{apiGroups: [''], resources: [pods, pods/binding, endpoints], resourceNames: [a], "
          "verbs: ['*']}]");
  api.AddPod("a");
  const Value other = api.AddPod("b");
  const RestClient user = api.As({.name = "u"});

  CHECK(NamesIn(user.Get(kBeta1 + "pods?namespace=shop&fields=name%3Da")) == "a ");
  CHECK(NamesIn(user.Get(kBeta1 + "pods?namespace=shop&fields=name%3Da&fields=name%3Db")) == "a ");
  CHECK(NamesIn(user.Get(kBeta1 + "pods?namespace=shop&fields=name%3Da,ID%3Db")).find('b') ==
        std::string::npos);
  CHECK(user.Get(kBeta1 + "pods?namespace=shop&fieldSelector=metadata.name%3Da").code == 403);
  CHECK(user.Get(kBeta1 + "watch/pods/a?namespace=shop&fields=name%3Db").code == 400);
  CHECK(user.Post(kBeta2 + "pods/a/binding" + kInShop, "{id: a, podID: b, host: n1}").code == 400);
  CHECK(user.Post(kBeta2 + "bindings" + kInShop, "{podID: a, host: n1}").code == 403);
  CHECK(user.MergePatch(kBeta1 + "pods/a" + kInShop, "{id: b}").code == 400);
  CHECK(api.Get(kV1 + "pods/b").body == other);
}

class EchoAdmission final : public Admission {
 public:
  absl::Status Mutate(const AdmissionRequest& request, Object& object) override {
    if (object.metadata().name() != "echo") return absl::OkStatus();
    return absl::PermissionDeniedError(request.resource.resource + " " + object.gvk().version +
                                       " " + object.gvk().kind + " " + request.call.namespace_);
  }
};

TEST_CASE("admission sees v1's resource and object") {
  const LegacyCluster api({.server = {.api = {.admission = {std::make_shared<EchoAdmission>()}}}});
  CHECK(api.Post(kBeta1 + "minions" + kInShop, "{id: echo}")["message"] == "nodes v1 Node ");
  CHECK(api.Post(kBeta2 + "replicationControllers", "{id: echo}")["message"] ==
        "replicationcontrollers v1 ReplicationController default");
  CHECK(api.Post(kBeta1 + "pods?namespace=none", FlatPod("a"))["details"] ==
        Yaml("{id: none, kind: namespaces}"));
}

}  // namespace
}  // namespace keelson::test
