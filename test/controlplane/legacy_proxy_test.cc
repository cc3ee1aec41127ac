// SPDX-License-Identifier: Apache-2.0
#include "controlplane/legacy_cluster.h"
#include "support/backend.h"

namespace keelson::test {
namespace {

// The pod, the service and the node named "a" all lead to `backend`.
void ExposeAsA(const LegacyCluster& api, const Backend& backend) {
  api.AddPod("a");
  REQUIRE(api.MergePatch(kV1 + "pods/a/status", "{status: {podIP: 127.0.0.1}}").code == 200);
  api.Create(kV1 + "endpoints",
             "{metadata: {name: a}, subsets: [{addresses: [{ip: 127.0.0.1, targetRef: {name: a}}],"
             " ports: [{port: " +
                 std::to_string(backend.port()) + "}]}]}");
  api.Create(kBeta1 + "minions", "{id: a, hostIP: 127.0.0.1}");
}

// The status and the Location header.
std::string RedirectOf(LegacyCluster& api, std::string target) {
  const auto reply = Ok(api.server().Connect()->Send(TestContext(), {.target = std::move(target)}));
  return std::to_string(reply->status()) + " " + std::string(reply->headers().Get("Location"));
}

TEST_CASE("the proxy is at its prefix in the historical versions alone") {
  LegacyCluster api({.builtin = {.allow_loopback_backends = true}});
  const Backend backend;
  ExposeAsA(api, backend);
  const std::string port = std::to_string(backend.port());

  CHECK(api.Get(kBeta1 + "proxy/services/a/x%2Fy/?namespace=shop").body ==
        "/x%2Fy/?namespace=shop");
  CHECK(api.Get(kBeta2 + "proxy/namespaces/shop/services/a/status").body == "/status");
  CHECK(api.Post(kBeta3 + "proxy/namespaces/shop/pods/a:" + port + "/x?timeout=no", "{}").body ==
        "/x?timeout=no");
  CHECK(api.Get(kBeta1 + "proxy/minions/a:" + port + "/x").body == "/x");
  CHECK(RedirectOf(api, kBeta1 + "proxy/services/a" + kInShop) ==
        "301 " + kBeta1 + "proxy/services/a/" + kInShop);

  for (const std::string& url :
       {kBeta1 + "proxy/services/a/x", kBeta3 + "proxy/services/a/x", kBeta1 + "proxy/services",
        kBeta1 + "proxy/secrets/a/x", kBeta3 + "namespaces/shop/services/a/proxy/x",
        kBeta1 + "watch/proxy/services/a" + kInShop,
        std::string("/api/v1/proxy/namespaces/shop/services/a/x"),
        std::string("/api/v1/redirect/namespaces/shop/services/a")}) {
    INFO(url);
    CHECK(api.Get(url).code == 404);
  }
  CHECK(backend.requests().size() == 4);
}

TEST_CASE("a proxied page's links have the namespace in their path") {
  const LegacyCluster api({.builtin = {.allow_loopback_backends = true}});
  const Backend backend([](const http::Request&) {
    return http::Response{.headers = {{"Content-Type", "text/html"}}, .body = "<a href=\"/b\">"};
  });
  ExposeAsA(api, backend);
  CHECK(api.Get(kBeta1 + "proxy/services/a/" + kInShop).body ==
        "<a href=\"/api/v1beta1/proxy/namespaces/shop/services/a/b\">");
}

TEST_CASE("a redirect names the backend, and does not call it") {
  LegacyCluster api({.builtin = {.allow_loopback_backends = true}});
  const Backend backend;
  ExposeAsA(api, backend);
  const std::string address = "127.0.0.1:" + std::to_string(backend.port());

  CHECK(RedirectOf(api, kBeta1 + "redirect/services/a" + kInShop) == "307 http://" + address);
  CHECK(RedirectOf(api, kBeta3 + "redirect/namespaces/shop/pods/https:a:1") ==
        "307 https://127.0.0.1:1");
  CHECK(RedirectOf(api, kBeta2 + "redirect/pods/a" + kInShop) == "307 http://127.0.0.1");
  CHECK(RedirectOf(api, kBeta1 + "redirect/services/a/x" + kInShop) == "404 ");
  CHECK(api.Post(kBeta1 + "redirect/services/a" + kInShop, "{}").code == 405);
  CHECK(api.Get(kBeta1 + "redirect/pods/b")["details"] == Yaml("{id: b, kind: pods}"));
  CHECK(backend.requests().empty());
}

}  // namespace
}  // namespace keelson::test
