// SPDX-License-Identifier: Apache-2.0
#include <atomic>

#include "keelson/http/listener.h"
#include "keelson/node_cri/cri.h"
#include "support/check.h"

namespace keelson::node {
namespace {

class EndlessBody final : public http::Stream {
 public:
  void Start(std::function<void()> /*wake*/) override {}
  Next Read(const Context& /*ctx*/, std::string& out) override {
    out.append(4096, 'x');
    return {Next::kMore};
  }
};

// Answers /N with the status N, and /to?URL with a redirect.
class ProbedServer final : public http::Handler {
 public:
  http::Response Handle(const Context& ctx, http::Request request) override {
    ++requests;
    const std::string& target = request.target;
    if (target.starts_with("/to?")) return {302, {{"Location", target.substr(4)}}};
    if (target == "/loop") return {302, {{"Location", "loop"}}};
    if (target == "/endless") return {.stream = std::make_unique<EndlessBody>()};
    if (target == "/slow") return {ctx.Sleep(absl::Hours(1)).ok() ? 200 : 500};
    if (target != "/headers") return {std::stoi(target.substr(1))};
    const http::Headers& headers = request.headers;
    const bool right = headers.Get("User-Agent") == "kube-probe/1.34" && !headers.Has("Accept") &&
                       headers.Get("Host") == "web.test";
    return {right ? 200 : 400};
  }

  std::atomic<int> requests = 0;
};

// These probes ask nothing of containerd.
struct NetworkProbeCase {
  ProbeResult Try(Probe::Method method, const std::string& path) {
    probe.method = method;
    probe.path = path;
    probe.port = listener.address().port;
    return test::Ok(runtime->RunProbe(test::TestContext(), "any", probe));
  }
  bool Passes(const std::string& path) { return Try(Probe::Method::kHttp, path).passed; }

  const std::shared_ptr<ContainerRuntime> runtime =
      test::Ok(MakeCriRuntime({.endpoint = "/nonexistent/keelson.sock", .owner = "node"}));
  const std::shared_ptr<ProbedServer> server = std::make_shared<ProbedServer>();
  http::Listener listener = test::Ok(http::Listener::Create(server));
  Probe probe{.timeout = absl::Seconds(30), .host = "127.0.0.1"};
};

TEST_CASE_METHOD(NetworkProbeCase, "an HTTP probe passes from 200 to 399, however long the body") {
  CHECK((Passes("/200") && Passes("204") && Passes("/399") && Passes("/endless")));
  CHECK(Try(Probe::Method::kHttp, "/400").output == "HTTP probe failed with statuscode: 400");
  CHECK_FALSE(Passes("/headers"));
  probe.headers = {{"Host", "web.test"}, {"Accept", ""}};
  CHECK(Passes("/headers"));
  probe.timeout = absl::Milliseconds(20);
  CHECK_FALSE(Passes("/slow"));
}

TEST_CASE_METHOD(NetworkProbeCase, "an HTTP probe follows redirects on its own host alone") {
  const std::string port = std::to_string(listener.address().port);
  CHECK(Passes("/to?http://localhost:" + port + "/500"));
  CHECK(server->requests == 1);
  CHECK_FALSE(Passes("/to?http://127.0.0.1:" + port + "/500"));
  CHECK_FALSE(Passes("/to?/500"));
  CHECK(Passes("/to?200"));
  CHECK(Try(Probe::Method::kHttp, "/loop").output == "stopped after 10 redirects");
}

TEST_CASE_METHOD(NetworkProbeCase, "an HTTPS probe trusts any certificate") {
  const http::Credentials authority = test::Ok(http::MakeCertificateAuthority("unknown"));
  listener = test::Ok(http::Listener::Create(
      server, {.credentials = test::Ok(http::IssueServerCertificate(authority, {"other.test"}))}));
  CHECK(Try(Probe::Method::kHttps, "/200").passed);
  CHECK_FALSE(Try(Probe::Method::kHttps, "/503").passed);
}

TEST_CASE_METHOD(NetworkProbeCase, "a TCP probe needs a listener, and a gRPC probe more") {
  CHECK(Try(Probe::Method::kTcp, "").passed);
  CHECK_FALSE(Try(Probe::Method::kGrpc, "").passed);
  listener.Stop();
  CHECK_THAT(Try(Probe::Method::kTcp, "").output, test::Contains("refused"));
}

}  // namespace
}  // namespace keelson::node
