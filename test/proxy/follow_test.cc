// SPDX-License-Identifier: Apache-2.0
#include "keelson/proxy/follow.h"

#include <atomic>
#include <thread>

#include "absl/strings/substitute.h"
#include "keelson/api/core/v1/endpoints.pb.h"
#include "keelson/api/core/v1/service.pb.h"
#include "keelson/testing/env.h"
#include "proxy/rig.h"

namespace keelson::proxy {
namespace {

constexpr char kServiceManifest[] = R"(
metadata: {name: web}
spec:
  type: LoadBalancer
  clusterIP: $0
  sessionAffinity: ClientIP
  sessionAffinityConfig: {clientIP: {timeoutSeconds: 100}}
  ports:
  - {name: tcp, port: $1}
  - {name: udp, port: $1, protocol: UDP}
  - {name: sctp, port: $1, protocol: SCTP}
)";

core::v1::Endpoints EndpointsOf(const Farm& farm) {
  core::v1::Endpoints endpoints;
  endpoints.mutable_metadata()->set_name("web");
  for (const auto& [name, backends] : farm.backends()) {
    for (const IpPort& backend : backends) {
      auto& subset = *endpoints.add_subsets();
      subset.add_addresses()->set_ip(backend.ip.ToString());
      subset.add_not_ready_addresses()->set_ip(OwnIp(7).ToString());
      auto& port = *subset.add_ports();
      port.set_name(name);
      port.set_port(backend.port);
      port.set_protocol(name == "tcp" ? "TCP" : "UDP");
    }
  }
  return endpoints;
}

TEST_CASE("a proxier follows a cluster's Services and Endpoints") {
  Rig rig(3);
  rig.proxier->RemoveService(rig.key);
  rig.proxier->SetBackends(rig.key, {});
  REQUIRE_OK(rig.proxier->Sync(test::TestContext()));
  std::atomic<bool> warned = false;
  testing::Env env({.controllers = false,
                    .logger = Logger([&](const LogRecord& record) {
                      if (record.message == "a service is not proxied as it asks") warned = true;
                    }),
                    .customize = [](ControlPlaneOptions& options) {
                      options.builtin.service_cluster_ip_range = "127.0.0.0/8";
                      options.builtin.allow_loopback_backends = true;
                    }});
  const Context ctx = env.context();
  const Api<core::v1::Service> services(env.client(), "default");
  const Api<core::v1::Endpoints> endpoints(env.client(), "default");
  const auto reaches = [&](const IpAddress& ip) {
    return rig.farm.Reach(Protocol::kTcp, OwnIp(8), {ip, rig.portal().port}) >= 0;
  };

  REQUIRE_OK(endpoints.Create(ctx, EndpointsOf(rig.farm)));
  env.Create<core::v1::Service>("{metadata: {name: headless}, spec: {clusterIP: None}}");
  auto service = env.Create<core::v1::Service>(
      absl::Substitute(kServiceManifest, rig.site.cluster_ip.ToString(), rig.port));
  const std::jthread following([&](const std::stop_token& stop) {
    FollowServices(Context(stop), env.client(), *rig.proxier).IgnoreError();
  });
  WaitUntil([&] { return reaches(rig.site.cluster_ip); });
  CHECK(warned);

  auto& balancer = *service.mutable_status()->mutable_load_balancer();
  balancer.add_ingress()->set_hostname("lb.example.test");
  for (const IpAddress& ip : rig.site.public_ips) balancer.add_ingress()->set_ip(ip.ToString());
  service = test::Ok(services.UpdateStatus(ctx, service));
  WaitUntil([&] { return reaches(rig.site.public_ips[1]); });
  REQUIRE_OK(rig.proxier->Sync(ctx));
  CheckAffinity(rig);

  const std::string only = " " + rig.site.client.ToString() + "/32";
  service.mutable_spec()->add_load_balancer_source_ranges(only);
  REQUIRE_OK(services.Update(ctx, service));
  WaitUntil([&] { return !reaches(rig.site.public_ips[1]); });
  REQUIRE_OK(rig.proxier->Sync(ctx));
  const IpPort guarded{rig.site.public_ips[1], rig.portal().port};
  CHECK(!reaches(guarded.ip));
  CHECK(reaches(rig.site.cluster_ip));
  // Had the stranger's datagram gone through, a backend would get that one first.
  const Peer stranger(Protocol::kUdp, {OwnIp(8)});
  REQUIRE((stranger.Connect(guarded) && stranger.Send("let me in")));
  for (const Protocol protocol : {Protocol::kTcp, Protocol::kUdp}) {
    CHECK(rig.farm.Reach(protocol, rig.site.client, guarded) >= 0);
  }

  REQUIRE_OK(endpoints.Delete(ctx, "web"));
  WaitUntil([&] { return !reaches(rig.site.cluster_ip); });
  REQUIRE_OK(services.Delete(ctx, "web"));
  WaitUntil([&] { return !Peer(Protocol::kTcp, {OwnIp(8)}).Connect(rig.portal()); });
}

}  // namespace
}  // namespace keelson::proxy
