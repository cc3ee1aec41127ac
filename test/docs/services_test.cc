// SPDX-License-Identifier: Apache-2.0
#include <unistd.h>

#include "http/handlers.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/listener.h"
#include "keelson/http/socket_transport.h"
#include "keelson/proxy/follow.h"
#include "keelson/proxy/proxier.h"
#include "keelson/rest/locator.h"
#include "keelson/server/server.h"
#include "support/check.h"
#include "support/rest_client.h"
#include "widget.pb.h"

namespace keelson::test::services_page {

using example::Widget;

// Only compiled; test/proxy follows a cluster whose addresses it can bind.
absl::Status Follow(const Context& ctx, const Client& client) {
  KEELSON_ASSIGN_OR_RETURN(proxy::Proxier proxier, proxy::Proxier::Create(ctx));
  return proxy::FollowServices(ctx, client, proxier);
}

absl::Status ServeWeb(const Context& ctx, proxy::Proxier& proxier, const IpAddress& ip,
                      const IpAddress& backend_ip) {
  proxier.SetBackends({"default", "web"}, {{"http", {{backend_ip, 8080}}}});
  KEELSON_RETURN_IF_ERROR(proxier.SetService(
      {"default", "web"}, {.cluster_ips = {ip}, .ports = {{.name = "http", .port = 8000}}}));
  return proxier.Sync(ctx);  // Names each portal that could not be opened.
}

TEST_CASE("services.md: a proxier forwards what it is told to, with no cluster") {
  // A loopback address that no other process's tests use.
  const int id = getpid();
  const std::string own = absl::StrCat("127.", 1 + id / 256 % 254, ".", id % 256, ".1");
  const IpAddress ip = IpAddress::Parse(own).value();
  const auto backend = http::Listener::Create(HandlerOf(Echo), {.address = own + ":8080"});
  if (!backend.ok()) SKIP_TEST("another program has port 8080 on every address");
  proxy::Proxier proxier = Ok(proxy::Proxier::Create(TestContext()));
  const absl::Status served = ServeWeb(TestContext(), proxier, ip, ip);
  if (absl::IsUnavailable(served)) SKIP_TEST("another program has port 8000 on every address");
  REQUIRE_OK(served);

  const RestClient portal(Ok(http::MakeSocketTransport({.url = "http://" + own + ":8000"})));
  CHECK(portal.Get("/hello").body.as_string().starts_with("GET /hello"));
}

class WidgetLocator final : public rest::Locator {
 public:
  const Kind& kind() const override { return KindOf<Widget>(); }
  absl::StatusOr<rest::Location> Locate(const rest::Call& call, const rest::ProxyId& id) override {
    return rest::Location{.tls = id.tls,
                          .host = call.name + ".widgets.example.com",
                          .port = id.port_number().value_or(8080)};
  }
};

TEST_CASE("services.md: a locator gives a stored resource the proxy subresource") {
  ServerOptions options{.resources = {Resource<Widget>()}};
  options.routes.push_back({.resource = KindOf<Widget>(),
                            .subresource = "proxy",
                            .service = std::make_shared<WidgetLocator>()});
  const Server server = Ok(Server::Create(options));
  REQUIRE_OK(server.WaitUntilReady(TestContext()));
  const Answer discovery = RestClient(server.Connect()).Get("/apis/example.com/v1");
  CHECK(discovery["resources"].as_array().at(1)["name"] == "widgets/proxy");

  // Asked directly, so that nothing looks the host up.
  const rest::Location location = Ok(WidgetLocator().Locate({.name = "a"}, {.name = "a"}));
  CHECK(location.host == "a.widgets.example.com");
  CHECK(location.port == 8080);
}

}  // namespace keelson::test::services_page
