// SPDX-License-Identifier: Apache-2.0
#include "keelson/aggregated/aggregated.h"

#include <atomic>

#include "gizmo.pb.h"
#include "keelson/http/socket_transport.h"
#include "support/cluster.h"

namespace keelson::test {
namespace {

const std::string kGizmos = "/apis/example.com/v1/namespaces/default/gizmos";
const std::string kPublished =
    "/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication";

// The extension server's way to its cluster.
struct Uplink final : http::Transport {
  explicit Uplink(std::shared_ptr<http::Transport> to) : cluster(std::move(to)) {}
  absl::StatusOr<std::unique_ptr<http::Reply>> Send(const Context& ctx,
                                                    http::Request request) override {
    if (down) return absl::UnavailableError("the cluster is down");
    if (request.target.find("reviews") != std::string::npos) ++reviews;
    return cluster->Send(ctx, std::move(request));
  }

  std::shared_ptr<http::Transport> cluster;
  std::atomic<bool> down = false;
  std::atomic<int> reviews = 0;
};

struct Behind {
  explicit Behind(std::size_t kept = 100)
      : server(Ok(Server::Create(
            {.resources = {Resource<servertest::Gizmo>()},
             .api = {.clock = clock},
             .extensions = {Aggregated(
                 {.cluster = Client(uplink, {.max_retries = 0}), .max_reviews_kept = kept})}}))) {
    cluster.Create("/apis/rbac.authorization.k8s.io/v1/clusterroles",
                   "{metadata: {name: gizmos}, rules: [{apiGroups: [example.com], resources: "
                   "[gizmos], verbs: ['*']}]}");
    cluster.Create("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings",
                   "{metadata: {name: gizmos}, roleRef: {kind: ClusterRole, name: gizmos}, "
                   "subjects: [{kind: Group, name: makers}]}");
  }

  RestClient Holding(const std::optional<http::Credentials>& certificate = {}) const {
    return RestClient(Ok(http::MakeSocketTransport(
        {.url = endpoint.url,
         .tls = {.authorities = endpoint.certificate_authority, .credentials = certificate}})));
  }

  const http::Credentials proxies = Ok(http::MakeCertificateAuthority("proxies"));
  const http::Credentials users = Ok(http::MakeCertificateAuthority("users"));
  Cluster cluster{
      {.server = {.api = {.authenticators = {MakeBearerTokenAuthenticator(
                              {{"good", {"tim", "", {"makers"}}}})}}},
       .builtin = {.aggregation = {.request_header = {.authorities = proxies.certificate,
                                                      .allowed_names = {"front"}},
                                   .client_authorities = users.certificate}}}};
  const std::shared_ptr<Uplink> uplink = std::make_shared<Uplink>(cluster.server().Connect());
  const std::shared_ptr<ManualClock> clock = std::make_shared<ManualClock>();
  Server server;
  const ServerEndpoint endpoint = Ok(server.Listen(TestContext(), {.admin = false}));
};

http::Credentials Issued(const http::Credentials& authority, const http::PeerCertificate& subject) {
  return Ok(http::IssueClientCertificate(authority, subject));
}

const http::Request kAsMaker{.target = kGizmos,
                             .headers = {{"X-Remote-User", "ann"}, {"X-Remote-Group", "makers"}}};
const http::Request kWithToken{.target = kGizmos, .headers = {{"Authorization", "Bearer good"}}};

TEST_CASE("the cluster's proxy speaks for others and never for itself, and its users the reverse") {
  const Behind behind;
  const RestClient proxy = behind.Holding(Issued(behind.proxies, {"front", {"system:masters"}}));
  const auto refused = [](const Answer& answer) { return answer["message"].as_string(); };

  CHECK(proxy.Send(kAsMaker).code == 200);
  CHECK_THAT(refused(proxy.Get(kGizmos)), Contains("\"system:anonymous\" cannot"));
  CHECK(behind.Holding(Issued(behind.proxies, {"other", {"makers"}})).Send(kAsMaker).code == 401);
  CHECK_THAT(refused(behind.Holding(Issued(behind.users, {"front"})).Send(kAsMaker)),
             Contains("\"front\" cannot"));
  CHECK(behind.Holding(Issued(behind.users, {"bob", {"makers"}})).Get(kGizmos).code == 200);
  CHECK(behind.Holding().Send(kAsMaker).code == 403);
  CHECK(behind.Holding().Send(kWithToken).code == 200);
  CHECK(behind.Holding()
            .Send({.target = kGizmos, .headers = {{"Authorization", "Bearer bad"}}})
            .code == 401);
}

TEST_CASE(
    "a new authority of the cluster's proxies takes the old one's place on open connections") {
  const Behind behind;
  const http::Credentials next = Ok(http::MakeCertificateAuthority("next"));
  const RestClient old_proxy = behind.Holding(Issued(behind.proxies, {"front"}));
  const RestClient new_proxy = behind.Holding(Issued(next, {"front"}));
  REQUIRE(old_proxy.Send(kAsMaker).code == 200);
  REQUIRE(new_proxy.Send(kAsMaker).code == 403);

  Value published = behind.cluster.Get(kPublished).body;
  published.Ensure("data").Ensure("requestheader-client-ca-file") = next.certificate;
  REQUIRE(behind.cluster.Put(kPublished, published).code == 200);

  const Context ctx = TestContext();
  while (new_proxy.Send(kAsMaker).code != 200) REQUIRE_OK(ctx.Sleep(absl::Milliseconds(2)));
  CHECK(old_proxy.Send(kAsMaker).code == 403);
}

TEST_CASE("reviews are kept for a while, and only so many") {
  const Behind behind(/*kept=*/3);
  const RestClient api = behind.Holding();
  const auto reviews_for = [&](const std::string& name) {
    const int before = behind.uplink->reviews;
    api.Send({.target = kGizmos + "/" + name, .headers = kWithToken.headers});
    return behind.uplink->reviews - before;
  };

  CHECK(reviews_for("a") == 2);
  CHECK(reviews_for("a") == 0);
  for (const char* name : {"b", "c", "d"}) CHECK(reviews_for(name) == 1);
  CHECK(reviews_for("d") == 0);
  CHECK(reviews_for("a") == 1);

  REQUIRE(api.Send(kWithToken).code == 200);
  behind.cluster.Delete("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/gizmos");
  CHECK(api.Send(kWithToken).code == 200);
  behind.clock->Advance(absl::Seconds(10));
  CHECK(api.Send(kWithToken).code == 403);
}

TEST_CASE(
    "while the cluster is down nothing is let in or remembered, and the health checks answer") {
  const Behind behind;
  const RestClient proxy = behind.Holding(Issued(behind.proxies, {"front"}));

  behind.uplink->down = true;
  CHECK(proxy.Send(kAsMaker).code == 500);
  CHECK(behind.Holding().Send(kWithToken).code == 401);
  CHECK(behind.Holding().Get("/readyz").code == 200);
  CHECK(RestClient(behind.server.Connect()).Post(kGizmos, "metadata: {name: g}").code == 500);

  behind.uplink->down = false;
  CHECK(proxy.Send(kAsMaker).code == 200);
  CHECK(behind.Holding().Send(kWithToken).code == 200);
}

TEST_CASE("nothing is created in a namespace that the cluster lacks or is deleting") {
  const Behind behind;
  const RestClient api(behind.server.Connect());
  const std::string gizmos = "/apis/example.com/v1/namespaces/team/gizmos";

  CHECK(api.Post(gizmos, "metadata: {name: g}")["details"]["kind"] == "namespaces");
  behind.cluster.Create("/api/v1/namespaces", "metadata: {name: team}");
  api.Create(gizmos, "metadata: {name: g}");
  behind.cluster.Delete("/api/v1/namespaces/team");
  CHECK(api.Post(gizmos, "metadata: {name: h}")["details"]["causes"].as_array().at(0)["reason"] ==
        "NamespaceTerminating");
  CHECK(api.MergePatch(gizmos + "/g", "spec: {size: 1}").code == 200);
  CHECK(api.Delete(gizmos + "/g").code == 200);
}

TEST_CASE("a server whose cluster publishes no front proxy is not ready, and says why") {
  Cluster bare;
  const Server server = Ok(
      Server::Create({.extensions = {Aggregated({.cluster = Client(bare.server().Connect())})}}));
  const Context ctx = TestContext();
  while (MessageOf(server.WaitUntilReady(ctx.WithTimeout(absl::Milliseconds(5))))
             .find("kube-system/extension-apiserver") == std::string::npos) {
    REQUIRE_OK(ctx.status());
  }
  CHECK(RestClient(server.Connect()).Get("/readyz").code == 500);
}

}  // namespace
}  // namespace keelson::test
