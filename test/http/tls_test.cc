// SPDX-License-Identifier: Apache-2.0
#include "keelson/http/tls.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "http/handlers.h"
#include "http/sockets.h"

namespace keelson::test {
namespace {

http::Response WhoAmI(const Context& /*ctx*/, const http::Request& request) {
  if (!request.peer_certificate.has_value()) return {.body = "nobody"};
  std::string who = request.peer_certificate->common_name;
  for (const std::string& group : request.peer_certificate->organizations) who += "|" + group;
  return {.body = who};
}

// What a client with these options makes of a server with those.
std::string Meet(const http::ListenerOptions& server, const http::ClientTlsOptions& client) {
  const auto listener = Ok(http::Listener::Create(HandlerOf(WhoAmI), server));
  const auto transport = Ok(http::MakeSocketTransport({.url = listener.url(), .tls = client}));
  const auto reply = transport->Send(TestContext(), {});
  if (reply.ok()) return Ok((*reply)->ReadAll(TestContext()));
  CHECK(absl::IsFailedPrecondition(reply.status()));
  const std::string message = MessageOf(reply);
  return message.substr(message.rfind(": ") + 2);
}

const http::Validity kLapsed{.start = absl::FromUnixSeconds(1'000'000'000)};

TEST_CASE("a client checks the server's signer, dates and name") {
  const std::string ours = TestAuthority().certificate;
  const std::string theirs = Ok(http::MakeCertificateAuthority("other")).certificate;
  const auto server = TlsListenerOptions({"kubernetes.default.svc", "127.0.0.1"});
  CHECK(Meet(server, {.authorities = ours}) == "nobody");
  CHECK(Meet(server, {.authorities = theirs + ours}) == "nobody");
  CHECK(Meet(server, {.authorities = theirs}) == "unable to get local issuer certificate");
  CHECK(Meet(server, {.insecure_skip_verify = true}) == "nobody");
  CHECK(Meet(server, {.authorities = ours, .server_name = "kubernetes.default.svc"}) == "nobody");
  CHECK(Meet(server, {.authorities = ours, .server_name = "wrong.example"}) == "hostname mismatch");
  CHECK(Meet(TlsListenerOptions({"localhost"}), {.authorities = ours}) == "IP address mismatch");
  CHECK(Meet({.credentials =
                  Ok(http::IssueServerCertificate(TestAuthority(), {"127.0.0.1"}, kLapsed))},
             {.authorities = ours}) == "certificate has expired");
}

TEST_CASE("the system's authorities are trusted only when no others are given") {
  const std::filesystem::path roots =
      std::filesystem::temp_directory_path() / ("keelson-roots-" + std::to_string(getpid()));
  std::ofstream(roots) << TestAuthority().certificate;
  const std::string theirs = Ok(http::MakeCertificateAuthority("other")).certificate;
  setenv("SSL_CERT_FILE", roots.c_str(), 1);
  CHECK(Meet(TlsListenerOptions(), {}) == "nobody");
  CHECK(Meet(TlsListenerOptions(), {.authorities = theirs}) ==
        "unable to get local issuer certificate");
  unsetenv("SSL_CERT_FILE");
  std::filesystem::remove(roots);
}

TEST_CASE("only a client certificate that verifies reaches the handler") {
  http::ListenerOptions server = TlsListenerOptions();
  server.client_authorities = TestAuthority().certificate;
  const http::PeerCertificate subject{"système:" + std::string(70, 'n'), {"a,b", "c"}};
  const auto as = [&](absl::StatusOr<http::Credentials> credentials) {
    return Meet(server, {.insecure_skip_verify = true, .credentials = Ok(std::move(credentials))});
  };
  CHECK(as(IssueClientCertificate(TestAuthority(), subject)) == subject.common_name + "|a,b|c");
  CHECK(as(IssueClientCertificate(TestAuthority(), subject, kLapsed)) == "nobody");
  CHECK(as(IssueClientCertificate(Ok(http::MakeCertificateAuthority("test")), subject)) ==
        "nobody");
  CHECK(as(http::MakeCertificateAuthority("self-signed")) == "nobody");
  CHECK(as(IssueServerCertificate(TestAuthority(), {"a.example"})) == "nobody");
  CHECK(Meet(server, {.insecure_skip_verify = true}) == "nobody");

  server.client_authorities.clear();
  CHECK(as(IssueClientCertificate(TestAuthority(), subject)) == "nobody");
}

TEST_CASE("an IPv6 address works, and is matched as an address") {
  http::ListenerOptions options = TlsListenerOptions({"::1"});
  options.address = "[::1]:0";
  const auto listener =
      http::Listener::Create(HandlerOf([](const Context&, const http::Request& request) {
                               return http::Response{.body = request.peer_address};
                             }),
                             options);
  if (absl::IsUnavailable(listener.status())) SKIP_TEST("loopback has no IPv6 address");
  REQUIRE_OK(listener);
  CHECK(listener->url().starts_with("https://[::1]:"));
  CHECK(Fetch(*TransportTo(*listener)).starts_with("200 [::1]:"));
}

TEST_CASE("a name is sent as SNI, and an address is not") {
  for (const std::string name : {"a.example", "127.0.0.1"}) {
    std::string hello;
    {
      const RawServer server({[&](RawSocket& client) {
        const std::string head = client.Read(5);
        hello = client.Read(static_cast<unsigned char>(head[3]) * 256U +
                            static_cast<unsigned char>(head[4]));
      }});
      const auto transport = Ok(
          http::MakeSocketTransport({.url = server.url("https"),
                                     .tls = {.insecure_skip_verify = true, .server_name = name}}));
      CHECK(absl::IsUnavailable(transport->Send(TestContext(), {}).status()));
    }
    CHECK_FALSE(hello.empty());
    CHECK((hello.find(name) != std::string::npos) == (name == "a.example"));
  }
}

TEST_CASE("a client with the wrong scheme is told so") {
  const auto secure = Ok(http::Listener::Create(HandlerOf(Echo), TlsListenerOptions()));
  CHECK(Fetch(*Ok(http::MakeSocketTransport({.url = "http://" + secure.address().ToString()}))) ==
        "400 this port speaks HTTPS, not plain HTTP\n");

  const auto plain = Ok(http::Listener::Create(HandlerOf(Echo)));
  const auto transport = Ok(http::MakeSocketTransport(
      {.url = "https://" + plain.address().ToString(), .tls = {.insecure_skip_verify = true}}));
  CHECK(absl::IsFailedPrecondition(transport->Send(TestContext(), {}).status()));
}

TEST_CASE("no certificate is issued from unusable input") {
  const http::Credentials& authority = TestAuthority();
  const http::Credentials leaf = Ok(IssueServerCertificate(authority, {"*.example"}));
  const absl::StatusOr<http::Credentials> results[] = {
      http::MakeCertificateAuthority(""),
      IssueServerCertificate(authority, {}),
      IssueServerCertificate(authority, {"a.example,DNS:b.example"}),
      IssueServerCertificate(authority, {"[::1]"}),
      IssueClientCertificate(authority, {"a", {""}}),
      IssueClientCertificate(leaf, {"a"}),
      http::IssueClientCertificate({authority.certificate, leaf.key}, {"a"}),
      http::IssueClientCertificate({authority.certificate, "junk"}, {"a"}),
      http::IssueClientCertificate({"junk", authority.key}, {"a"})};
  for (const auto& result : results) {
    CAPTURE(&result - results);
    CHECK(absl::IsInvalidArgument(result.status()));
  }
}

TEST_CASE("random tokens differ, and secrets compare by value") {
  const std::string token = Ok(http::RandomToken());
  CHECK(token.size() == 43);
  CHECK(http::ConstantTimeEquals(token, std::string(token)));
  CHECK_FALSE(http::ConstantTimeEquals(token, Ok(http::RandomToken())));
  CHECK_FALSE(http::ConstantTimeEquals(token.substr(0, 42), token));
}

}  // namespace
}  // namespace keelson::test
