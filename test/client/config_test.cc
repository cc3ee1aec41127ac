// SPDX-License-Identifier: Apache-2.0
#include "keelson/client/config.h"

#include <pthread.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "http/handlers.h"
#include "keelson/base/json.h"
#include "keelson/base/yaml.h"
#include "keelson/http/listener.h"
#include "support/check.h"
#include "support/temp_dir.h"

namespace keelson::test {
namespace {

// Answers with the target, the certificate's name and the headers that say who is calling.
http::Response DescribeCaller(const Context& /*ctx*/, const http::Request& request) {
  std::string text = request.target;
  if (request.peer_certificate) text += " CN=" + request.peer_certificate->common_name;
  for (const auto& [name, value] : request.headers) {
    if (name == "Authorization") text += " " + value;
    if (name.starts_with("Impersonate-")) text += " " + name.substr(12) + "=" + value;
  }
  return {.status = absl::StrContains(text, "revoked") ? 401 : 200, .body = text};
}

// A directory with a kubeconfig, and a TLS server for it to point at.
class ConfigFixture {
 protected:
  std::string Put(const std::string& name, const std::string& text) const {
    const std::filesystem::path path = dir_ / name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(dir_ / "new", std::ios::binary) << text;
    std::filesystem::permissions(dir_ / "new", std::filesystem::perms::owner_all);
    std::filesystem::rename(dir_ / "new", path);
    return path;
  }

  std::string Contents(const std::string& name) const {
    std::ostringstream text;
    text << std::ifstream(dir_ / name).rdbuf();
    return text.str();
  }

  void PutCertificate(const std::string& name) const {
    const auto pair = Ok(http::IssueClientCertificate(authority_, {.common_name = name}));
    Put("cfg/me.crt", pair.certificate);
    Put("cfg/me.key", pair.key);
  }

  // In `cluster`, URL stands for the server's.
  std::string Text(const std::string& user, const std::string& cluster = kCluster) const {
    return "current-context: x\ncontexts: [{name: x, context: {cluster: c, user: u}}]\n"
           "clusters:\n- name: c\n  cluster: {" +
           absl::StrReplaceAll(cluster, {{"URL", listener_.url()}}) +
           "}\nusers:\n- name: u\n  user: {" + user + "}\n";
  }

  absl::StatusOr<ClientConfig> Load(const std::string& user,
                                    const std::string& cluster = kCluster) const {
    Put("cfg/certs/ca.crt", authority_.certificate);
    return LoadKubeconfig(Put("cfg/config", Text(user, cluster)), no_environment_);
  }

  std::shared_ptr<http::Transport> Open(const std::string& user,
                                        const std::string& cluster = kCluster) const {
    ClientConfig config = Ok(Load(user, cluster));
    config.clock = clock_;
    return Ok(Connect(config));
  }

  // Installs a script, in which `answer STATUS` prints a credential, and gives a user who runs it.
  std::string Plugin(const std::string& script, const std::string& more = "") const {
    Put("cfg/bin/p",
        "#!/bin/sh\ncd '" + dir_.path() +
            "'\nanswer() { printf 'kind: ExecCredential\\napiVersion: "
            "client.authentication.k8s.io/%s\\nstatus: {%s}\\n' \"${2:-v1}\" \"$1\"; }\n" +
            script + "\n");
    return "exec: {command: ./bin/p, apiVersion: client.authentication.k8s.io/v1, "
           "interactiveMode: Never, " +
           more + "}";
  }

  static constexpr const char* kCluster = "server: 'URL', certificate-authority: certs/ca.crt";

  const TempDir dir_;
  const ClientConfigOptions no_environment_{.environment = std::map<std::string, std::string>(),
                                            .service_account_directory = dir_ / "account"};
  const std::shared_ptr<ManualClock> clock_ = std::make_shared<ManualClock>();
  const http::Credentials authority_ = Ok(http::MakeCertificateAuthority("config"));
  const http::Listener listener_ = Ok(http::Listener::Create(
      HandlerOf(DescribeCaller), {.credentials = Ok(http::IssueServerCertificate(
                                      authority_, {"127.0.0.1", "kubernetes.default.svc"})),
                                  .client_authorities = authority_.certificate}));
};

void CheckMentions(const std::string& message, const std::string& part) {
  CAPTURE(message, part);
  CHECK(absl::StrContains(message, part));
  CHECK_FALSE(absl::StrContains(message, "s3cret"));
}

TEST_CASE_METHOD(ConfigFixture, "kubeconfig files merge, and the first to define a name wins") {
  const std::string one = Put("one/config", R"(
clusters: null
contexts: null
current-context: A
users: [{name: u, user: {token: t1, tokenFile: tok}}])");
  const std::string two = Put("two/config", R"(
current-context: B
clusters: [{name: c, cluster: {server: "https://a", certificate-authority: ca}}]
contexts:
- {name: A, context: {cluster: c, user: u, namespace: a}}
- {name: B, context: {cluster: c}}
users: [{name: u, user: {token: t2, as: bob}}])");
  Put("two/ca", "from two");
  const std::string list = one + "::" + dir_ / "absent" + ":" + Put("empty", "") + ":" + two;

  const ClientConfig config = Ok(LoadKubeconfig(list));
  CHECK(config.default_namespace == "a");
  CHECK(config.token == "t1");
  CHECK(config.impersonate.name.empty());
  CHECK(config.token_file == dir_ / "one/tok");
  CHECK(config.server.tls.authorities == "from two");

  CHECK(Ok(LoadKubeconfig(list, {.context = "B"})).default_namespace == "default");
  CheckMentions(MessageOf(LoadKubeconfig(list, {.context = "C"})), "no context named \"C\"");
  CheckMentions(MessageOf(LoadKubeconfig(list + ":" + Put("broken", "a: ["))), dir_ / "broken");
  CheckMentions(MessageOf(LoadKubeconfig(Put("twice", "users: [{name: u}, {name: u}]"))),
                "users[1].name repeats \"u\"");
}

TEST_CASE_METHOD(ConfigFixture, "a bad setting is named, and no secret is") {
  const std::string exec = "exec: {command: p, apiVersion: client.authentication.k8s.io/";
  const std::pair<std::string, std::string> users[] = {
      {"auth-provider: {name: oidc, config: {id-token: s3cret}}", "auth-provider is not supported"},
      {"token: [s3cret]", "user \"u\": token must be of type string, not array"},
      {"token: 123", "put it in quotes"},
      {"token: *s3cret", "line 8"},
      {"token: !!int s3cret", "line 8"},
      {"token: s3cret, username: a", "cannot both be set"},
      {"client-certificate-data: YQ==, client-key-data: s3cret!", "client-key-data is not base64"},
      {"client-certificate-data: YQ==, client-key: LS0tLS1s3cret", "must name a file"},
      {"client-certificate-data: YQ==", "client-key is required"},
      {"client-certificate: absent", "cfg/absent"},
      {"as-groups: [a]", "as is required"},
      {exec + "v1}", "exec.interactiveMode must be"},
      {exec + "v1, interactiveMode: Always}", "no terminal"},
      {exec + "v1alpha1}", "exec.apiVersion must be"}};
  for (const auto& [user, part] : users) CheckMentions(MessageOf(Load(user)), part);
  CHECK_OK(Load(exec + "v1beta1, args: null, env: null}"));

  const std::string cluster = kCluster;
  CheckMentions(MessageOf(Load("", cluster + ", certificate-authority-data: YQ==")), "both");
  CheckMentions(MessageOf(Load("", cluster + ", insecure-skip-tls-verify: true")), "combined");
  CheckMentions(MessageOf(Load("", "")), "server is required");
  CheckMentions(MessageOf(Connect(Ok(Load("tokenFile: absent")))), "cfg/absent");
  CheckMentions(MessageOf(Connect(Ok(Load("", cluster + ", proxy-url: 'socks5://a:s3cret@b'")))),
                "the proxy's URL");
  CheckMentions(Fetch(*Open(R"(token: "s3cret\nX: y")")), "Authorization");
}

TEST_CASE_METHOD(ConfigFixture, "a kubeconfig loads alike however it was saved") {
  const std::string data = absl::Base64Escape(authority_.certificate);
  std::string text =
      "unknown: 1\ncurrent-context: x\ncontexts: [{name: x, context: {cluster: c}}]\n"
      "clusters:\n- name: c\n  cluster:\n    server: https://a\n"
      "    extensions: [{name: e, extension: {a: 1}}]\n    certificate-authority-data: |\n";
  for (std::size_t at = 0; at < data.size(); at += 64)
    text += "      " + data.substr(at, 64) + "\n";
  std::string utf16 = "\xff\xfe";
  for (const char c : text) utf16 += {c, '\0'};
  for (const std::string& form :
       {text, "\xef\xbb\xbf" + absl::StrReplaceAll(text, {{"\n", "\r\n"}}), utf16,
        ToJson(Ok(ParseYaml(text)))}) {
    const ClientConfig config = Ok(LoadKubeconfig(Put("config", form)));
    CHECK(config.server.url == "https://a");
    CHECK(config.server.tls.authorities == authority_.certificate);
  }
}

TEST_CASE_METHOD(ConfigFixture, "a server's path goes before every target, with one slash") {
  const std::string trust = ", certificate-authority: certs/ca.crt";
  CHECK(Fetch(*Open("", "server: 'URL/'" + trust), {.target = "/apis"}) == "200 /apis");
  CHECK(Fetch(*Open("", "server: 'URL/k8s/c1/'" + trust), {.target = "/apis/x?watch=true"}) ==
        "200 /k8s/c1/apis/x?watch=true");
  CHECK(Ok(Load("", "server: 'a:6443'" + trust)).server.url == "https://a:6443");
}

TEST_CASE_METHOD(ConfigFixture, "tls-server-name replaces the address that is verified") {
  const std::string cluster = std::string(kCluster) + ", tls-server-name: ";
  CHECK(Fetch(*Open("")) == "200 /");
  CHECK(Fetch(*Open("", cluster + "kubernetes.default.svc")) == "200 /");
  CHECK(absl::IsFailedPrecondition(
      Open("", cluster + "wrong.example")->Send(TestContext(), {}).status()));
}

TEST_CASE_METHOD(ConfigFixture, "each kind of credential reaches the server, over https only") {
  CHECK(Fetch(*Open("token: t")) == "200 / Bearer t");
  CHECK(Fetch(*Open("token: t"), {.headers = {{"Authorization", "own"}}}) == "200 / own");
  CHECK(Fetch(*Open("token: t, tokenFile: absent")) == "200 / Bearer t");
  CHECK(Fetch(*Open("token: t, " + Plugin("exit 1"))) == "200 / Bearer t");
  CHECK(Fetch(*Open("username: a, password: b")) == "200 / Basic YTpi");
  CHECK(Fetch(*Open("as: bob, as-uid: '7', as-groups: [a, b], as-user-extra: {x.io/k: [v]}")) ==
        "200 / User=bob Uid=7 Group=a Group=b Extra-X.io%2fk=v");
  CHECK(Ok(Load("token: t", "server: 'http://a'")).token.empty());

  const auto in_process = [](const http::SocketTransportOptions&) {
    return http::MakeInProcessTransport(HandlerOf(DescribeCaller));
  };
  CHECK(Fetch(*Ok(Connect({.token = "t"}, in_process))) == "200 / Bearer t");
}

TEST_CASE_METHOD(ConfigFixture, "replaced credential files are in use within a minute") {
  Put("cfg/tok", "first\n");
  PutCertificate("ann");
  const auto transport =
      Open("token: t, tokenFile: tok, client-certificate: me.crt, client-key: me.key");
  CHECK(Fetch(*transport) == "200 / CN=ann Bearer first");

  Put("cfg/tok", "second\n");
  PutCertificate("bob");
  CHECK(Fetch(*transport) == "200 / CN=ann Bearer first");
  clock_->Advance(absl::Minutes(1));
  CHECK(Fetch(*transport) == "200 / CN=bob Bearer second");

  Put("cfg/tok", "");
  Put("cfg/me.key", authority_.key);
  clock_->Advance(absl::Minutes(1));
  CHECK(Fetch(*transport) == "200 / CN=bob Bearer second");
}

TEST_CASE_METHOD(ConfigFixture, "a plugin gets its arguments and environment with no shell") {
  const std::string user =
      Plugin(R"(echo "a plugin's noise" >&2; answer "token: '$#,$1,$2,$FOO,${PATH:+inherited}'")",
             R"(args: ["a b", "$FOO;"], env: [{name: FOO, value: b}])");
  CHECK(Fetch(*Open(user)) == "200 / Bearer 2,a b,$FOO;,b,inherited");
}

TEST_CASE_METHOD(ConfigFixture, "a plugin is told of the cluster only if it asks") {
  const auto spec = [&](const std::string& more) {
    const std::string script = R"(printf %s "$KUBERNETES_EXEC_INFO" >info; answer 'token: t')";
    CHECK(Fetch(*Open(Plugin(script, more))) == "200 / Bearer t");
    return Value(Ok(ParseJson(Contents("info")))["spec"]);
  };
  CHECK(ToJson(spec("")) == R"({"interactive":false})");
  const Value cluster = spec("provideClusterInfo: true")["cluster"];
  CHECK(cluster["server"].as_string() == listener_.url());
  CHECK(cluster["certificate-authority-data"].as_string() ==
        absl::Base64Escape(authority_.certificate));
}

TEST_CASE_METHOD(ConfigFixture, "a plugin's answer is kept until it expires or is refused") {
  const auto transport = Open(Plugin(R"sh(echo >>runs; answer "$(cat next)")sh"));
  Put("next", "token: a, expirationTimestamp: '" +
                  absl::FormatTime(clock_->Now() + absl::Hours(1), absl::UTCTimeZone()) + "'");
  std::vector<std::string> answers(4);
  std::vector<std::jthread> callers;
  for (std::string& answer : answers) callers.emplace_back([&] { answer = Fetch(*transport); });
  callers.clear();
  CHECK(answers == std::vector<std::string>(4, "200 / Bearer a"));
  CHECK(Contents("runs") == "\n");

  Put("next", "token: revoked");
  clock_->Advance(absl::Hours(1));
  CHECK(Fetch(*transport, {.method = "POST"}) == "401 / Bearer revoked");
  CHECK(Contents("runs") == "\n\n");

  const auto pair = Ok(http::IssueClientCertificate(authority_, {.common_name = "ann"}));
  Put("next", "clientCertificateData: " + ToJson(pair.certificate) +
                  ", clientKeyData: " + ToJson(pair.key));
  CHECK(Fetch(*transport, {.method = "POST"}) == "200 / CN=ann");
}

TEST_CASE_METHOD(ConfigFixture, "a refused GET is sent again with new credentials") {
  Put("cfg/tok", "revoked");
  const auto transport = Open("tokenFile: tok");
  CHECK(Fetch(*transport) == "401 / Bearer revoked");
  Put("cfg/tok", "new");
  CHECK(Fetch(*transport) == "200 / Bearer new");
}

TEST_CASE_METHOD(ConfigFixture, "a plugin's failure is explained without its output") {
  const std::pair<std::string, std::string> cases[] = {
      {"answer 'token: s3cret' v1beta1", "apiVersion is \"client.authentication.k8s.io/v1beta1\""},
      {"answer ''", "status has neither a token nor a certificate"},
      {"answer 'clientKeyData: s3cret'", "certificate"},
      {"answer 'token: s3cret, expirationTimestamp: s3cret'", "not an RFC 3339 time"},
      {"echo s3cret", "must be of type object"},
      {"echo s3cret; exit 3", "exited with status 3"},
      {"exec yes s3cret", "printed more than 1048576 bytes"}};
  for (const auto& [script, part] : cases) {
    const auto reply = Open(Plugin(script))->Send(TestContext(), {});
    CHECK(absl::IsUnauthenticated(reply.status()));
    CheckMentions(MessageOf(reply), part);
  }
  const std::string user = Plugin("", "installHint: Ask for it.");
  std::filesystem::remove(dir_ / "cfg/bin/p");
  CheckMentions(Fetch(*Open(user)), "Ask for it.");
}

TEST_CASE_METHOD(ConfigFixture, "a plugin that hangs is killed and reaped") {
  ClientConfig config = Ok(Load(Plugin("echo $$ >id; mv id pid; exec sleep 600")));
  std::stop_source stop;
  std::jthread stopper([&, ctx = TestContext()] {
    while (!std::filesystem::exists(dir_ / "pid") && !ctx.done()) std::this_thread::yield();
    stop.request_stop();
  });
  CHECK(absl::IsCancelled(Ok(Connect(config))->Send(Context(stop.get_token()), {}).status()));
  CHECK(::kill(std::stoi(Contents("pid")), 0) == -1);

  config.exec->timeout = absl::Milliseconds(20);
  CheckMentions(Fetch(*Ok(Connect(config))), "did not finish in 20ms");
}

TEST_CASE_METHOD(ConfigFixture, "a slow plugin outlives the requests that give up on it") {
  const auto transport =
      Open(Plugin("echo >>runs; until [ -e go ]; do sleep 0.01; done; answer 'token: t'"));
  const Context ctx = TestContext();
  for (int given_up = 0; given_up < 3; given_up += Contents("runs").empty() ? 0 : 1) {
    REQUIRE_OK(ctx.status());
    CHECK(absl::IsDeadlineExceeded(
        transport->Send(ctx.WithTimeout(absl::Milliseconds(50)), {}).status()));
  }
  Put("go", "");

  CHECK(Fetch(*transport) == "200 / Bearer t");
  CHECK(Contents("runs") == "\n");
}

TEST_CASE_METHOD(ConfigFixture, "a replaced file of authorities is trusted in place of the old") {
  const std::string other = Ok(http::MakeCertificateAuthority("other")).certificate;
  ClientConfig config;
  std::string file;
  SECTION("in a pod") {
    Put("account/token", "t");
    Put(file = "account/ca.crt", other);
    ClientConfigOptions options = no_environment_;
    (*options.environment)["KUBERNETES_SERVICE_HOST"] = "127.0.0.1";
    (*options.environment)["KUBERNETES_SERVICE_PORT"] = std::to_string(listener_.address().port);
    config = Ok(LoadInClusterConfig(options));
  }
  SECTION("in a kubeconfig with a plugin, which is not run again for that") {
    Put(file = "cfg/certs/ca.crt", other);
    const std::string user = Plugin("mkdir once && answer 'token: t'");
    config = Ok(LoadKubeconfig(Put("cfg/config", Text(user)), no_environment_));
  }
  config.clock = clock_;
  const auto transport = Ok(Connect(config));
  const auto is_distrusted = [&] {
    return absl::IsFailedPrecondition(transport->Send(TestContext(), {}).status());
  };
  CHECK(is_distrusted());
  Put(file, authority_.certificate);
  CHECK(Fetch(*transport) == "200 / Bearer t");

  for (const char* unusable : {"", "half written"}) {
    Put(file, unusable);
    clock_->Advance(absl::Minutes(1));
    CHECK(Fetch(*transport) == "200 / Bearer t");
  }
  Put(file, other);
  clock_->Advance(absl::Minutes(1));
  CHECK(is_distrusted());
}

TEST_CASE_METHOD(ConfigFixture, "a plugin does not inherit blocked signals") {
  ClientConfig config = Ok(Load(""));
  // Not a script, since a shell may clear the mask itself.
  config.exec = {.command = "cp", .args = {"/proc/self/status", dir_ / "status"}};
  const auto transport = Ok(Connect(config));
  std::jthread([&] {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    Fetch(*transport);
  }).join();
  if (!absl::StrContains(Contents("status"), "SigBlk")) SKIP_TEST("/proc shows no signal mask");
  CheckMentions(Contents("status"), "SigBlk:\t0000000000000000");
}

TEST_CASE_METHOD(ConfigFixture, "a cluster is found by KUBECONFIG, then at home, then in a pod") {
  ClientConfigOptions options = no_environment_;
  auto& environment = *options.environment;
  environment["HOME"] = dir_.path();
  CHECK(absl::IsNotFound(FindClientConfig(options).status()));

  environment["KUBERNETES_SERVICE_HOST"] = "fd00::1";
  environment["KUBERNETES_SERVICE_PORT"] = "443";
  CheckMentions(MessageOf(FindClientConfig(options)), "account/token");
  Put("account/token", "pod");
  Put("account/ca.crt", authority_.certificate);
  Put("account/namespace", "team\n");
  CHECK(Ok(FindClientConfig(options)).server.url == "https://[fd00::1]:443");
  CHECK(Ok(FindClientConfig(options)).default_namespace == "team");

  Put(".kube/config", Text("", "server: 'https://home'"));
  CHECK(Ok(FindClientConfig(options)).server.url == "https://home");
  environment["KUBECONFIG"] = Put("listed", Text("", "server: 'https://listed'"));
  CHECK(Ok(FindClientConfig(options)).server.url == "https://listed");
  Put("listed", Text("", "server: 'https://listed', certificate-authority: absent"));
  CHECK(absl::IsInvalidArgument(FindClientConfig(options).status()));
}

TEST_CASE_METHOD(ConfigFixture, "a pod verifies a server by its IPv6 address") {
  const auto server = http::Listener::Create(
      HandlerOf(DescribeCaller),
      {.address = "[::1]:0", .credentials = Ok(http::IssueServerCertificate(authority_, {"::1"}))});
  if (!server.ok()) SKIP_TEST("no IPv6 loopback");
  Put("account/token", "pod");
  Put("account/ca.crt", authority_.certificate);
  ClientConfigOptions options = no_environment_;
  (*options.environment)["KUBERNETES_SERVICE_HOST"] = "::1";
  (*options.environment)["KUBERNETES_SERVICE_PORT"] = std::to_string(server->address().port);
  CHECK(Fetch(*Ok(Connect(Ok(LoadInClusterConfig(options))))) == "200 / Bearer pod");
}

TEST_CASE_METHOD(ConfigFixture, "the proxy is proxy-url, or else the environment's") {
  ClientConfigOptions options = no_environment_;
  (*options.environment)["https_proxy"] = "proxy:3128";
  (*options.environment)["NO_PROXY"] = "10.0.0.0/8, Corp.example,.sub.example,only.example:6443";
  const auto proxy = [&](const std::string& cluster) {
    return Ok(LoadKubeconfig(Put("config", Text("", cluster)), options)).server.proxy_url;
  };
  for (const std::string host : {"127.0.0.1", "[::1]", "10.1.2.3", "corp.example", "a.corp.example",
                                 "a.sub.example", "only.example:6443"}) {
    CHECK(proxy("server: 'https://" + host + "'").empty());
  }
  for (const std::string host : {"192.0.2.1", "acorp.example", "sub.example", "only.example"}) {
    CHECK(proxy("server: 'https://" + host + "'") == "http://proxy:3128");
  }
  CHECK(proxy("server: 'https://10.1.2.3', proxy-url: 'http://own'") == "http://own");
}

}  // namespace
}  // namespace keelson::test
