// SPDX-License-Identifier: Apache-2.0
#include "apiserver/fixture.h"
#include "keelson/http/tunnel.h"
#include "keelson/meta/errors.h"
#include "keelson/rest/locator.h"
#include "support/backend.h"

namespace keelson::test {
namespace {

const std::string kKiosks = "/apis/example.com/v1/namespaces/shop/kiosks/";
const std::string kKioskProxy = kKiosks + "a/proxy";

// A resource of one's own, whose only object is "a".
class Kiosks final : public rest::Locator {
 public:
  explicit Kiosks(rest::Location location) : location_(std::move(location)) {}

  const Kind& kind() const override { return kind_; }
  absl::StatusOr<rest::Location> Locate(const rest::Call& call, const rest::ProxyId& id) override {
    if (call.name != "a") return NotFoundError(kind_.group_resource(), call.name);
    rest::Location location = location_;
    location.tls = id.tls;
    return location;
  }

 private:
  const Kind kind_ = ExampleKind("Kiosk", "kiosks");
  const rest::Location location_;
};

class KioskServer : public TestServer {
 public:
  explicit KioskServer(const Backend& backend, ApiServerOptions options = {},
                       std::string authorities = "")
      : TestServer(std::move(options)) {
    const auto kiosks =
        std::make_shared<Kiosks>(rest::Location{.host = "127.0.0.1",
                                                .port = backend.port(),
                                                .authorities = std::move(authorities),
                                                .allow_loopback = true});
    REQUIRE_OK(server().AddRoutes({{.resource = kiosks->kind(), .service = kiosks}}));
  }
};

TEST_CASE(
    "the proxy forwards each method with its body, and the path and query as they were sent") {
  const Backend backend([](const http::Request&) {
    return http::Response{.status = 418,
                          .headers = {{"X-Tea", "green"},
                                      {"Keep-Alive", "timeout=5"},
                                      {"Access-Control-Allow-Origin", "*"}},
                          .body = "short and stout"};
  });
  KioskServer server(backend);
  const std::string rest = "//a%2fb/../%7Ec/?timeout=soon&x=%zz+y&watch=1";
  for (const std::string method : {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}) {
    const Answer answer = server.Send(method + " " + kKiosks + "%61/pr%6fxy" + rest, "body");
    CHECK(answer.status == 418);
    CHECK(answer.text == (method == "HEAD" ? "" : "short and stout"));
    CHECK(answer.headers.Get("X-Tea") == "green");
    CHECK_FALSE(answer.headers.Has("Keep-Alive"));
    CHECK_FALSE(answer.headers.Has("Access-Control-Allow-Origin"));
    const http::Request seen = backend.requests().at(backend.requests().size() - 1);
    CHECK(seen.method == method);
    CHECK(seen.target == rest);
    CHECK(seen.body == "body");
  }
}

TEST_CASE("a backend sees neither the caller's credentials nor its hop-by-hop headers") {
  const Backend backend;
  KioskServer server(backend);
  http::Request request = TestServer::MakeRequest(
      "GET " + kKioskProxy + "/x/?q", "",
      {{"Host", "api.example"},
       {"impersonate-user", "bob"},
       {"Impersonate-Group", "system:masters"},
       {"Proxy-Authorization", "Basic c2VjcmV0"},
       {"X-Remote-User", "bob"},
       {"Sec-WebSocket-Protocol", "chat, base64url.bearer.authorization.k8s.io.c2VjcmV0, v2"},
       {"Connection", "X-Hop, X-Forwarded-Uri"},
       {"X-Hop", "1"},
       {"Upgrade", "not asked for in Connection"},
       {"X-Forwarded-Uri", "/forged"},
       {"X-Forwarded-For", "192.0.2.1"},
       {"Cookie", "a=b"}});
  request.peer_address = "192.0.2.2:4000";
  REQUIRE(server.server().Handle(TestContext(), request).status == 200);

  const http::Headers seen = backend.requests().at(0).headers;
  CHECK(std::vector(seen.begin(), seen.end()) ==
        std::vector<http::Headers::Field>{{"Host", "api.example"},
                                          {"Sec-WebSocket-Protocol", "chat, v2"},
                                          {"Cookie", "a=b"},
                                          {"X-Forwarded-Uri", kKioskProxy + "/x/"},
                                          {"X-Forwarded-Host", "api.example"},
                                          {"X-Forwarded-For", "192.0.2.1, 192.0.2.2"},
                                          {"Connection", "close"}});
}

TEST_CASE("a read that ends at the proxy is sent on to the slash, with its query") {
  const Backend backend;
  KioskServer server(backend);
  for (const std::string method : {"GET ", "HEAD "}) {
    const Answer answer = server.Send(method + kKiosks + "a:web/proxy?x=%20");
    CHECK(answer.status == 301);
    CHECK(answer.headers.Get("Location") == kKiosks + "a:web/proxy/?x=%20");
  }
  CHECK(backend.requests().empty());
  CHECK(server.Send("POST " + kKioskProxy + "?x").text == "/?x");
}

TEST_CASE("a bad proxy URL or method, or a caller with no rights, reaches no backend") {
  const Backend backend;
  KioskServer server(backend);
  for (const std::string id : {"ftp:a:80", "http:a:80:1", ":80", "", "..:80"}) {
    CHECK(server.Get(kKiosks + id + "/proxy/").json["message"].as_string() ==
          "invalid kiosk request \"" + id + "\"");
  }
  CHECK(server.Get(kKiosks + "b/proxy/").status == 404);
  CHECK(server.Get(kKioskProxy + "%2Fx").status == 404);
  CHECK(server.Get("/apis/example.com/v1/kiosks/a/proxy/").status == 404);
  CHECK(server.Get("/apis/example.com/v1/watch/namespaces/shop/kiosks/a/proxy/").status == 404);
  CHECK(server.Get(kMaps + "/a/proxy/").status == 404);
  CHECK(server.Send("TRACE " + kKioskProxy + "/").status == 405);
  CHECK(server.Send("GET " + kKioskProxy + "/", "", {{"Authorization", "Bearer alice"}}).status ==
        403);
  CHECK(backend.requests().empty());
}

TEST_CASE("redirects and pages from a backend lead back through the proxy") {
  const std::string type = GENERATE("Text/HTML; charset=utf-8", "text/plain");
  const auto page = [](const std::string& prefix) {
    std::string text;
    for (int i = 0; i < 5000; ++i) text += "<link href=\"" + prefix + "/css/a.css\">";
    return text;
  };
  const Backend backend([&](const http::Request& request) {
    const std::string own = "http://" + std::string(request.headers.Get("Host"));
    return http::Response{.status = 302,
                          .headers = {{"Location", own + "/login?a=b"}, {"Content-Type", type}},
                          .body = page("")};
  });
  const Answer answer = KioskServer(backend).Get(kKioskProxy + "/", "text/html");
  CHECK(answer.headers.Get("Location") == kKioskProxy + "/login?a=b");
  CHECK((answer.text == page(type == "text/plain" ? "" : kKioskProxy)));
  CHECK(backend.requests().at(0).headers.Get("Accept-Encoding") == "identity");
}

TEST_CASE("an https backend is checked only against the authorities that its location gives") {
  const http::Credentials authority = Ok(http::MakeCertificateAuthority("right"));
  const Backend backend(
      nullptr, {.credentials = Ok(http::IssueServerCertificate(authority, {"127.0.0.1"}))});
  const auto get = [&](const std::string& authorities) {
    return KioskServer(backend, {}, authorities).Get(kKiosks + "https:a:/proxy/x");
  };
  CHECK(get("").text == "/x");
  CHECK(get(authority.certificate).text == "/x");
  const Answer refused = get(Ok(http::MakeCertificateAuthority("wrong")).certificate);
  CHECK(refused.status == 503);
  CHECK_THAT(refused.text,
             test::Contains("error trying to reach service") && test::Contains("certificate"));
}

TEST_CASE("an upgrade reaches the backend with no redirect, and the handshake comes back") {
  const Backend backend(
      [](const http::Request&) { return http::Response{.websocket = http::WebSocketUpgrade()}; });
  KioskServer server(backend);
  const http::Response response = server.server().Handle(
      TestContext(), TestServer::MakeRequest("GET " + kKioskProxy, "",
                                             {{"Connection", "keep-alive, Upgrade"},
                                              {"Upgrade", "websocket"},
                                              {"Sec-WebSocket-Version", "13"},
                                              {"Sec-WebSocket-Key", "dGhlIHNhbXBsZSBub25jZQ=="}}));
  CHECK(response.status == 101);
  CHECK(response.headers.Get("Upgrade") == "websocket");
  CHECK(response.headers.Has("Sec-WebSocket-Accept"));
  CHECK(dynamic_cast<http::Tunnel*>(response.stream.get()) != nullptr);
  CHECK_FALSE(backend.requests().at(0).headers.Has("Authorization"));
}

TEST_CASE("discovery and OpenAPI show the proxy as Kubernetes does") {
  const Backend backend;
  KioskServer server(backend);
  CHECK(server.Get("/apis/example.com/v1").json["resources"].as_array().at(1) ==
        Yaml("{name: kiosks/proxy, singularName: '', namespaced: true, kind: KioskProxyOptions,"
             " verbs: [create, delete, get, patch, update]}"));
  for (const char* document : {"/openapi/v3/apis/example.com/v1", "/openapi/v2"}) {
    const Value paths = server.Get(document).json["paths"];
    const std::string path = "/apis/example.com/v1/namespaces/{namespace}/kiosks/{name}/proxy";
    CHECK(paths[path]["options"]["x-kubernetes-action"] == "connect");
    CHECK(paths[path + "/{path}"]["head"]["operationId"] ==
          "connectExampleComV1HeadNamespacedKioskProxyWithPath");
  }
}

}  // namespace
}  // namespace keelson::test
