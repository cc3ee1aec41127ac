// SPDX-License-Identifier: Apache-2.0
#include "keelson/server/server.h"

#include <atomic>
#include <filesystem>
#include <fstream>
#include <future>
#include <sstream>

#include "keelson/http/socket_transport.h"
#include "support/rest_client.h"
#include "support/temp_dir.h"

namespace keelson::test {
namespace {

namespace fs = std::filesystem;

std::string TextOf(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

// The code of a request for discovery, which takes authentication.
int DiscoveryCode(const std::string& url, const ServerEndpoint& trusted, const std::string& token) {
  const RestClient api(Ok(http::MakeSocketTransport(
      {.url = url, .tls = {.authorities = trusted.certificate_authority}})));
  http::Request request{.target = "/apis"};
  if (!token.empty()) request.headers.Add("Authorization", "Bearer " + token);
  return api.Send(std::move(request)).code;
}

TEST_CASE("a port speaks TLS and lets in only the admin token") {
  Server server = Ok(Server::Create({}));
  const ServerEndpoint endpoint = Ok(server.Listen(TestContext()));

  CHECK(DiscoveryCode(endpoint.url, endpoint, endpoint.admin_token) == 200);
  CHECK(DiscoveryCode(endpoint.url, endpoint, "guess") == 401);
  CHECK(DiscoveryCode(endpoint.url, endpoint, "") == 403);
  CHECK(absl::IsFailedPrecondition(server.Listen(TestContext()).status()));
}

TEST_CASE("a port serves the certificate that it is given, whose key stays out of the endpoint") {
  const http::Credentials authority = Ok(http::MakeCertificateAuthority("theirs"));
  const http::Credentials own = Ok(http::IssueServerCertificate(authority, {"127.0.0.1"}));
  const std::string both = own.key + own.certificate;
  Server server = Ok(Server::Create({}));
  CHECK_THAT(MessageOf(server.Listen(TestContext(), {.certificate = {{both, authority.key}}})),
             test::Contains("key does not belong"));
  CHECK_THAT(MessageOf(server.Listen(TestContext(), {.client_authorities = own.key})),
             test::Contains("no PEM certificate"));

  const ServerEndpoint endpoint =
      Ok(server.Listen(TestContext(), {.certificate = {{both, both}}, .admin = true}));

  CHECK(endpoint.certificate_authority == own.certificate);
  CHECK(DiscoveryCode(endpoint.url, endpoint, endpoint.admin_token) == 200);
  CHECK(DiscoveryCode(endpoint.url, {.certificate_authority = authority.certificate}, "") == 403);
}

TEST_CASE("kept credentials are private, and still good after a restart") {
  const TempDir dir;
  const ServeOptions options{.kubeconfig = dir / "config", .credentials_directory = dir / "keys"};
  const ServerEndpoint first = Ok(Ok(Server::Create({})).Listen(TestContext(), options));
  Server server = Ok(Server::Create({}));
  const ServerEndpoint second = Ok(server.Listen(TestContext(), options));

  CHECK(DiscoveryCode(second.url, first, first.admin_token) == 200);
  int files = 0;
  for (const auto& entry : fs::recursive_directory_iterator(dir.path())) {
    CHECK((entry.status().permissions() & ~fs::perms::owner_all) == fs::perms::none);
    files += entry.is_regular_file() ? 1 : 0;
  }
  CHECK(files == 4);
}

TEST_CASE("a kubeconfig that cannot be written is an error that names it") {
  const TempDir dir;
  Server server = Ok(Server::Create({}));
  CHECK_THAT(MessageOf(server.Serve(TestContext(), {.kubeconfig = dir / "absent/config"})),
             test::Contains("absent/config"));
}

TEST_CASE("a kubeconfig that keelson did not write, or that has more in it, is left as it is") {
  const TempDir dir;
  const ServeOptions options{.kubeconfig = dir / "config"};
  Value merged = Yaml(Ok(Ok(Server::Create({})).Listen(TestContext(), options)).Kubeconfig());
  merged.Ensure("users").mutable_array().push_back(Yaml("{name: work, user: {token: precious}}"));
  for (const std::string& text :
       {ToYaml(merged), std::string("{kind: Config, clusters: [{name: work}]}"),
        std::string("not: [yaml"), std::string("# A comment, and no more.\n")}) {
    std::ofstream(options.kubeconfig) << text;
    CHECK_THAT(MessageOf(Ok(Server::Create({})).Listen(TestContext(), options)),
               test::Contains(options.kubeconfig) && test::Contains("did not write"));
    CHECK(TextOf(options.kubeconfig) == text);
  }
}

TEST_CASE("an empty kubeconfig is replaced, and a server's own keeps its namespace") {
  const TempDir dir;
  const ServeOptions options{.kubeconfig = dir / "config"};
  std::ofstream(options.kubeconfig).close();
  const auto with_namespace = [&] {
    Value config = Yaml(Ok(Ok(Server::Create({})).Listen(TestContext(), options)).Kubeconfig());
    config.Ensure("contexts").mutable_array()[0].Ensure("context").Ensure("namespace") = "shop";
    return config;
  };
  const Value first = with_namespace();
  std::ofstream(options.kubeconfig) << ToYaml(first) << "preferences: {}\n";
  const Value second = with_namespace();
  CHECK(Yaml(TextOf(options.kubeconfig)) == second);
}

TEST_CASE("a key that is in the credentials directory by itself is not overwritten") {
  const TempDir dir;
  std::ofstream(dir / "ca.key") << "theirs";
  CHECK_THAT(
      MessageOf(
          Ok(Server::Create({})).Listen(TestContext(), {.credentials_directory = dir.path()})),
      test::Contains("ca.key"));
  CHECK(TextOf(dir / "ca.key") == "theirs");
}

TEST_CASE("while routes are pending, what they could change gets 503 and not 404") {
  std::shared_ptr<ApiServer> server = Ok(ApiServer::Create({.routes_pending = true}));
  const RestClient api(ConnectAs(server, {.name = "admin", .groups = {"system:masters"}}));
  CHECK(api.Get("/apis/example.com/v1/widgets/a").code == 503);
  CHECK(api.Get("/apis").code == 503);
  CHECK(api.Get("/livez").code == 200);
  server->CompleteRoutes();
  CHECK(api.Get("/apis/example.com/v1/widgets/a").code == 404);
}

TEST_CASE("Serve returns when its context ends") {
  Server server = Ok(Server::Create({}));
  std::stop_source stop;
  CHECK_OK(server.Serve(Context(stop.get_token()),
                        {.on_ready = [&](const ServerEndpoint&) { stop.request_stop(); }}));
}

TEST_CASE("a server is not ready until a failing startup task has succeeded") {
  std::atomic<bool> reachable = false;
  std::promise<void> ran_in_background;
  const Extension extension = [&](Assembly& assembly) {
    assembly.startup.push_back({"warm up", [&](const Context&, const auto&) {
                                  if (!reachable) throw std::runtime_error("cold");
                                  return absl::OkStatus();
                                }});
    assembly.background.push_back({"work", [&](const Context& ctx, const auto&) {
                                     ran_in_background.set_value();
                                     return ctx.Sleep(absl::InfiniteDuration());
                                   }});
    return absl::OkStatus();
  };
  const Server server = Ok(Server::Create({.extensions = {extension}}));
  const RestClient api(server.Connect());
  CHECK(api.Get("/readyz").code == 500);
  CHECK(api.Get("/livez").code == 200);

  reachable = true;
  REQUIRE_OK(server.WaitUntilReady(TestContext()));
  CHECK(api.Get("/readyz").code == 200);
  ran_in_background.get_future().get();
}

TEST_CASE("an in-process connection acts as the user it was made for") {
  const Server server = Ok(Server::Create({}));
  const Answer refused = RestClient(server.Connect({.name = "ann"})).Get("/metrics");
  CHECK(refused.code == 403);
  CHECK_THAT(refused["message"].as_string(), test::Contains("ann"));
}

}  // namespace
}  // namespace keelson::test
