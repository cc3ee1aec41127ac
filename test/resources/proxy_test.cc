// SPDX-License-Identifier: Apache-2.0
#include <array>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <set>

#include "keelson/rest/locator.h"
#include "support/backend.h"
#include "support/cluster.h"

namespace keelson::test {
namespace {

const std::string kInDefault = "/api/v1/namespaces/default/";

// A cluster whose locators can be asked directly, so that no address but a Backend's is dialled.
class ProxyCluster {
 public:
  explicit ProxyCluster(bool allow_loopback) : api_(Options(allow_loopback)) {}

  Cluster& api() { return api_; }

  // A URL, or the message of a refusal.
  std::string Locate(const std::string& plural, const std::string& text) {
    const rest::ProxyId id = rest::ProxyId::Parse(text).value();
    const auto found = locators_.at(plural)->Locate(
        {.ctx = TestContext(), .namespace_ = plural == "nodes" ? "" : "default", .name = id.name},
        id);
    if (!found.ok()) return std::string(found.status().message());
    return (found->tls ? "https://" : "http://") + found->host + ":" + std::to_string(found->port);
  }

  void AddPod(const std::string& name, const std::string& ip) {
    api_.Create(
        kInDefault + "pods",
        "{metadata: {name: " + name +
            "}, spec: {containers: [{name: a, image: i},"
            " {name: b, image: i, ports: [{containerPort: 8080}, {containerPort: 9090}]}]}}");
    REQUIRE(
        api_.MergePatch(kInDefault + "pods/" + name + "/status", "{status: {podIP: '" + ip + "'}}")
            .code == 200);
  }
  // The service "a", whose port 80 is named "web".
  void AddService(const std::string& subsets) {
    api_.Create(kInDefault + "services",
                "{metadata: {name: a}, spec: {ports: [{name: web, port: 80}]}}");
    api_.Create(kInDefault + "endpoints", "{metadata: {name: a}, subsets: " + subsets + "}");
  }
  void AddNode(const std::string& name, const std::string& status) {
    api_.Create("/api/v1/nodes", "{metadata: {name: " + name + "}, status: " + status + "}");
  }
  // The pod "p", the service "a" and the node "n" all lead to it.
  void Expose(const Backend& backend) {
    AddPod("p", "127.0.0.1");
    AddService(
        "[{addresses: [{ip: 127.0.0.1, targetRef: {kind: Pod, name: p}}],"
        " ports: [{name: web, port: " +
        std::to_string(backend.port()) + "}]}]");
    AddNode("'n'", "{addresses: [{type: Hostname, address: localhost}]}");
  }

 private:
  ControlPlaneOptions Options(bool allow_loopback) {
    ControlPlaneOptions options;
    options.builtin.allow_loopback_backends = allow_loopback;
    options.server.extensions.push_back([this](Assembly& assembly) {
      for (const rest::Route& route : assembly.routes) {
        auto locator = std::dynamic_pointer_cast<rest::Locator>(route.service);
        if (locator != nullptr) locators_[route.resource.plural] = locator.get();
      }
      return absl::OkStatus();
    });
    return options;
  }

  std::map<std::string, rest::Locator*> locators_;
  Cluster api_;
};

TEST_CASE("endpoints may hold loopback only by option, and the other special addresses never") {
  const bool allowed = GENERATE(false, true);
  ProxyCluster cluster(allowed);
  for (const std::string ip : {"127.0.0.2", "169.254.1.1", "224.0.0.1", "0.0.0.0"}) {
    const int code = allowed && ip == "127.0.0.2" ? 201 : 422;
    CHECK(cluster.api()
              .Post(kInDefault + "endpoints",
                    "{metadata: {name: a" + ip + "}, subsets: [{addresses: [{ip: " + ip + "}]}]}")
              .code == code);
    CHECK(cluster.api()
              .Post("/apis/discovery.k8s.io/v1/namespaces/default/endpointslices",
                    "{metadata: {name: a" + ip + "}, addressType: IPv4, endpoints: [{addresses: [" +
                        ip + "]}]}")
              .code == code);
  }
}

TEST_CASE("a service is located at any ready address of the port that belongs to its pod") {
  ProxyCluster cluster(false);
  for (const std::string n : {"1", "2", "3", "4"}) cluster.AddPod("p" + n, "10.1.0." + n);
  cluster.AddService(R"([
    {addresses: [{ip: 10.1.0.1, targetRef: {name: p1}}, {ip: 10.9.0.1},
                 {ip: 10.9.0.2, targetRef: {name: p1}}, {ip: 10.9.0.3, targetRef: {name: gone}},
                 {ip: 10.1.0.4, targetRef: {name: p4, namespace: other}}],
     notReadyAddresses: [{ip: 10.1.0.3, targetRef: {name: p3}}], ports: [{name: web, port: 81}]},
    {addresses: [{ip: 10.1.0.2, targetRef: {name: p2}}], ports: [{name: web, port: 82}]},
    {addresses: [{ip: 10.1.0.4, targetRef: {name: p4}}], ports: [{port: 84}]}])");

  std::set<std::string> seen;
  for (int i = 0; i < 64; ++i)
    seen.insert(cluster.Locate("services", i % 2 == 0 ? "a:web" : "a:80"));
  CHECK(seen == std::set<std::string>{"http://10.1.0.1:81", "http://10.1.0.2:82"});
  CHECK(cluster.Locate("services", "https:a:") == "https://10.1.0.4:84");
  CHECK(cluster.Locate("services", "a:81") == "no service port 81 found for service \"a\"");
  CHECK(cluster.Locate("services", "a:mail") == "no endpoints available for service \"a\"");
  CHECK(cluster.Locate("services", "b") == "services \"b\" not found");
}

TEST_CASE("a pod is located at its address, if that is allowed, and its first port") {
  ProxyCluster cluster(false);
  cluster.AddPod("p", "10.1.0.1");
  CHECK(cluster.Locate("pods", "p") == "http://10.1.0.1:8080");
  CHECK(cluster.Locate("pods", "https:p:1") == "https://10.1.0.1:1");
  CHECK(cluster.Locate("pods", "p:65536") == "the port \"65536\" is not a number from 1 to 65535");
  int count = 0;
  for (const char* ip : {"", "127.0.0.1", "169.254.1.1", "239.1.1.1"}) {
    const std::string name = "q" + std::to_string(++count);
    cluster.AddPod(name, ip);
    CHECK(cluster.Locate("pods", name) == "address not allowed");
  }
}

TEST_CASE("a node is located at its kubelet, or at another port") {
  ProxyCluster cluster(false);
  cluster.AddNode(
      "a",
      "{daemonEndpoints: {kubeletEndpoint: {Port: 1250}}, addresses: ["
      "{type: ExternalIP, address: 192.0.2.1}, {type: InternalIP, address: 10.2.0.1}]}");
  cluster.AddNode("b", "{addresses: [{type: Hostname, address: b.example}]}");
  cluster.AddNode("c", "{}");
  CHECK(cluster.Locate("nodes", "a") == "https://10.2.0.1:1250");
  CHECK(cluster.Locate("nodes", "a:1250") == "https://10.2.0.1:1250");
  CHECK(cluster.Locate("nodes", "a:9100") == "http://10.2.0.1:9100");
  CHECK(cluster.Locate("nodes", "b") == "https://b.example:10250");
  CHECK(cluster.Locate("nodes", "c") == "no address found for node \"c\"");
}

TEST_CASE("a backend on loopback is reached through its service, pod and node only by option") {
  const Backend backend;
  const std::string port = std::to_string(backend.port());
  ProxyCluster open(true);
  open.Expose(backend);
  ProxyCluster closed(false);
  closed.AddPod("p", "127.0.0.1");
  closed.AddNode("'n'", "{addresses: [{type: Hostname, address: localhost}]}");

  CHECK(open.api().Get(kInDefault + "services/a:web/proxy/x").body == "/x");
  for (const std::string& object : {kInDefault + "pods/p:" + port, "/api/v1/nodes/n:" + port}) {
    CHECK(open.api().Get(object + "/proxy/x").body == "/x");
    CHECK(closed.api().Get(object + "/proxy/x")["message"] == "address not allowed");
  }
  CHECK(backend.requests().size() == 3);
}

TEST_CASE("each method through the proxy needs the right to its verb") {
  const Backend backend;
  ProxyCluster cluster(true);
  cluster.Expose(backend);
  const std::string rbac = "/apis/rbac.authorization.k8s.io/v1/namespaces/default/";
  cluster.api().Create(rbac + "roles", R"({metadata: {name: r}, rules: [
      {apiGroups: [""], resources: [services], verbs: ["*"]},
      {apiGroups: [""], resources: [services/proxy], verbs: [get, update]}]})");
  cluster.api().Create(rbac + "rolebindings", R"({metadata: {name: r},
      roleRef: {kind: Role, name: r}, subjects: [{kind: User, name: ann}]})");
  const auto code = [&](const char* user, const char* method) {
    return cluster.api()
        .As({.name = user})
        .Send(method, kInDefault + "services/a:web/proxy/", nullptr)
        .code;
  };
  for (const char* method : {"GET", "HEAD", "PUT"}) CHECK(code("ann", method) == 200);
  for (const char* method : {"POST", "PATCH", "DELETE", "OPTIONS"})
    CHECK(code("ann", method) == 403);
  CHECK(code("bob", "GET") == 403);
  CHECK(backend.requests().size() == 3);
}

TEST_CASE("kubectl reaches a service's backend through the proxy") {
  if (std::system("command -v kubectl >/dev/null") != 0) SKIP_TEST("kubectl is not on PATH");
  const Backend backend;
  ProxyCluster cluster(true);
  cluster.Expose(backend);
  const ServerEndpoint endpoint = Ok(cluster.api().server().Listen(TestContext()));
  const std::string command =
      "kubectl --kubeconfig /dev/null --insecure-skip-tls-verify --server " + endpoint.url +
      " --token=" + endpoint.admin_token + " get --raw " + kInDefault +
      "services/a:web/proxy/hello 2>&1";
  FILE* const kubectl = popen(command.c_str(), "r");
  REQUIRE(kubectl != nullptr);
  std::array<char, 1024> output{};
  const std::size_t size = std::fread(output.data(), 1, output.size(), kubectl);
  CHECK(pclose(kubectl) == 0);
  CHECK(std::string(output.data(), size) == "/hello");
  CHECK_FALSE(backend.requests().at(0).headers.Has("Authorization"));
}

}  // namespace
}  // namespace keelson::test
