// SPDX-License-Identifier: Apache-2.0
#include <atomic>
#include <set>
#include <thread>

#include "keelson/storage/memory.h"
#include "support/cluster.h"

namespace keelson::test {
namespace {

constexpr char kServiceUrl[] = "/api/v1/namespaces/default/services";
constexpr char kClaimUrl[] = "/apis/networking.k8s.io/v1/ipaddresses";

std::string UrlOfService(const std::string& name) { return kServiceUrl + ("/" + name); }

// A NodePort Service that asks for 10.0.0.`host` and `port`.
std::string FixedService(const std::string& name, int host, int port) {
  return "{metadata: {name: " + name + "}, spec: {type: NodePort, clusterIP: 10.0.0." +
         std::to_string(host) + ", ports: [{port: 80, nodePort: " + std::to_string(port) + "}]}}";
}

// Fails the writes of Services with `fault`, and stores nothing of them.
class ServiceFaults final : public Storage {
 public:
  absl::StatusOr<RecordPtr> Put(const Context& ctx, std::string_view key, std::string value,
                                const PutOptions& options) override {
    const absl::StatusCode code = fault;
    if (code != absl::StatusCode::kOk && key.starts_with("/registry/services/specs/")) {
      ++failed;
      return absl::Status(code, "injected");
    }
    return next_->Put(ctx, key, std::move(value), options);
  }
  absl::StatusOr<RecordPtr> Get(const Context& ctx, std::string_view key) override {
    return next_->Get(ctx, key);
  }
  absl::StatusOr<Page> Range(const Context& ctx, const RangeOptions& options) override {
    return next_->Range(ctx, options);
  }
  absl::StatusOr<Revision> Delete(const Context& ctx, std::string_view key, Revision at) override {
    return next_->Delete(ctx, key, at);
  }
  std::unique_ptr<StorageWatch> Watch(std::string prefix, Revision after,
                                      std::function<void()> wake) override {
    return next_->Watch(std::move(prefix), after, std::move(wake));
  }
  absl::StatusOr<Revision> CurrentRevision(const Context& ctx) override {
    return next_->CurrentRevision(ctx);
  }
  absl::Status Compact(const Context& ctx, Revision at) override { return next_->Compact(ctx, at); }

  std::atomic<absl::StatusCode> fault = absl::StatusCode::kOk;
  std::atomic<int> failed = 0;

 private:
  std::shared_ptr<Storage> next_ = MakeMemoryStorage({});
};

TEST_CASE("a Service holds its address and port until it gives them up") {
  Cluster cluster;
  cluster.Create(kServiceUrl, FixedService("a", 50, 30050));
  CHECK(cluster.Post(kServiceUrl, FixedService("b", 50, 30051)).Causes() ==
        std::vector<std::string>{"Invalid spec.clusterIPs"});
  CHECK(cluster.Post(kServiceUrl, FixedService("b", 51, 30050)).Causes() ==
        std::vector<std::string>{"Invalid spec.ports[0].nodePort"});

  SECTION("by deletion") { cluster.Delete(UrlOfService("a")); }
  SECTION("by a change of type") {
    cluster.MergePatch(UrlOfService("a"), "{spec: {type: ExternalName, externalName: a.example}}");
  }
  SECTION("when its last finalizer goes") {
    cluster.MergePatch(UrlOfService("a"), "{metadata: {finalizers: [example.com/hold]}}");
    cluster.Delete(UrlOfService("a"));
    CHECK(cluster.Post(kServiceUrl, FixedService("b", 50, 30050)).code == 422);
    cluster.MergePatch(UrlOfService("a"), "{metadata: {finalizers: null}}");
  }
  CHECK(cluster.Post(kServiceUrl, FixedService("b", 50, 30050)).code == 201);
  CHECK(cluster.Post(kServiceUrl, FixedService("c", 51, 30051)).code == 201);
}

TEST_CASE("a Service that is not stored keeps no address or port") {
  const auto storage = std::make_shared<ServiceFaults>();
  Cluster cluster({.server = {.storage = storage}});
  CHECK(cluster.Post(kServiceUrl, FixedService("kubernetes", 50, 30050)).code == 409);
  CHECK(cluster.Post(kServiceUrl, FixedService("Bad", 50, 30050)).code == 422);
  CHECK(cluster.Post(kServiceUrl + std::string("?dryRun=All"), FixedService("a", 50, 30050)).code ==
        201);
  storage->fault = absl::StatusCode::kUnavailable;
  CHECK(cluster.Post(kServiceUrl, FixedService("a", 50, 30050)).code == 503);
  storage->fault = absl::StatusCode::kOk;
  CHECK(cluster.Post(kServiceUrl, FixedService("a", 50, 30050)).code == 201);
}

TEST_CASE("a write of unknown outcome keeps its claims for the grace period") {
  const auto storage = std::make_shared<ServiceFaults>();
  const auto clock = std::make_shared<ManualClock>();
  Cluster cluster({.server = {.storage = storage, .api = {.clock = clock}}});
  cluster.Create(kServiceUrl, FixedService("kept", 60, 30060));
  storage->fault = absl::StatusCode::kUnknown;
  CHECK(cluster.Post(kServiceUrl, FixedService("a", 50, 30050)).code >= 500);
  storage->fault = absl::StatusCode::kOk;
  CHECK(cluster.Post(kServiceUrl, FixedService("b", 51, 30050)).code == 422);

  const absl::Time leaked = clock->Now();
  const Context ctx = TestContext();
  while (cluster.Post(kServiceUrl, FixedService("b", 50, 30050)).code != 201 && !ctx.done()) {
    clock->Advance(absl::Seconds(10));
  }
  CHECK_OK(ctx.status());
  CHECK(clock->Now() - leaked >= absl::Minutes(3));
  CHECK(cluster.Post(kServiceUrl, FixedService("c", 60, 30061)).code == 422);
  CHECK(cluster.Post(kServiceUrl, FixedService("c", 61, 30060)).code == 422);
}

TEST_CASE("missing claims are rebuilt from the stored Services at start") {
  const std::shared_ptr<Storage> storage = MakeMemoryStorage({});
  {
    Cluster first({.server = {.storage = storage}});
    first.Create(kServiceUrl, FixedService("a", 50, 30050));
    REQUIRE(first.Delete(kClaimUrl + std::string("/10.0.0.50")).code == 200);
  }
  const RecordPtr ports = Ok(storage->Get(TestContext(), "/registry/ranges/servicenodeports"));
  Ok(storage->Delete(TestContext(), ports->key, ports->modified));

  Cluster second({.server = {.storage = storage}});
  CHECK(second.Get(kClaimUrl + std::string("/10.0.0.50"))["spec"]["parentRef"] ==
        Yaml("{resource: services, namespace: default, name: a}"));
  CHECK(second.Post(kServiceUrl, FixedService("b", 51, 30050)).code == 422);
}

TEST_CASE("default/kubernetes is retried until it is stored, at the first address") {
  const auto storage = std::make_shared<ServiceFaults>();
  storage->fault = absl::StatusCode::kUnknown;
  const Server server = Ok(CreateControlPlane(
      {.server = {.storage = storage}, .builtin = {.service_cluster_ip_range = "fd00::/112"}}));
  const Context ctx = TestContext();
  while (storage->failed == 0 && !ctx.done()) std::this_thread::yield();
  storage->fault = absl::StatusCode::kOk;
  REQUIRE_OK(server.WaitUntilReady(ctx));

  const RestClient client(server.Connect());
  CHECK(client.Get(UrlOfService("kubernetes"))["spec"]["clusterIP"] == Value("fd00::1"));
  CHECK(client.Get(kClaimUrl)["items"].as_array().size() == 1);
}

TEST_CASE("servers that share a storage give out nothing twice") {
  const ControlPlaneOptions options{.server = {.storage = MakeMemoryStorage({})},
                                    .builtin = {.service_cluster_ip_range = "10.0.0.0/27",
                                                .service_node_port_range = "30000-30028"}};
  Cluster one(options);
  Cluster two(options);
  const std::string body =
      "{metadata: {generateName: s}, spec: {type: NodePort, ports: [{port: 80}]}}";
  const auto fill = [json = ToJson(Yaml(body))](Cluster& cluster) {
    const http::Request request{.method = "POST",
                                .target = kServiceUrl,
                                .headers = {{"Content-Type", "application/json"}},
                                .body = json};
    for (int i = 0; i < 20; ++i)
      cluster.server().Connect()->Send(TestContext(), request).IgnoreError();
  };
  {
    const std::jthread first([&] { fill(one); });
    const std::jthread second([&] { fill(two); });
  }
  std::set<std::string> addresses;
  std::set<std::int64_t> ports;
  const Answer list = one.Get(kServiceUrl);
  for (const Value& item : list["items"].as_array()) {
    addresses.emplace(item["spec"]["clusterIP"].as_string());
    ports.insert(item["spec"]["ports"].as_array()[0]["nodePort"].as_int());
  }
  CHECK(list["items"].as_array().size() == 30);
  CHECK(addresses.size() == 30);
  CHECK(ports.size() == 30);
  CHECK(two.Post(kServiceUrl, body).code == 500);
}

TEST_CASE("a further ServiceCIDR extends the range") {
  Cluster cluster({.builtin = {.service_cluster_ip_range = "10.0.0.0/30"}});
  const std::string body = "{metadata: {generateName: s}, spec: {ports: [{port: 80}]}}";
  cluster.Create(kServiceUrl, body);
  CHECK(cluster.Post(kServiceUrl, body).code == 500);
  cluster.Create("/apis/networking.k8s.io/v1/servicecidrs",
                 "{metadata: {name: more}, spec: {cidrs: [10.1.0.0/24]}}");
  CHECK(cluster.Post(kServiceUrl, body)["spec"]["clusterIP"].as_string().starts_with("10.1.0."));
}

}  // namespace
}  // namespace keelson::test
