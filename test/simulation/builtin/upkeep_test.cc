// SPDX-License-Identifier: Apache-2.0
#include <set>

#include "keelson/api/admissionregistration/v1/types.pb.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/api/core/v1/quota.pb.h"
#include "keelson/api/core/v1/service.pb.h"
#include "keelson/api/networking/v1/types.pb.h"
#include "keelson/controller/owner.h"
#include "keelson/controllers/load_balancer.h"
#include "simulation/builtin/cluster.h"

namespace keelson::test {
namespace {

using admissionregistration::v1::ValidatingAdmissionPolicy;
using core::v1::ConfigMap, core::v1::Namespace, core::v1::ResourceQuota, core::v1::Secret,
    core::v1::Service, core::v1::ServiceAccount;

absl::Status EmptyANamespace(const Cluster& cluster) {
  const std::vector<Kind> few = {KindOf<Namespace>(),     KindOf<ConfigMap>(),
                                 KindOf<Secret>(),        KindOf<ServiceAccount>(),
                                 KindOf<ResourceQuota>(), KindOf<ValidatingAdmissionPolicy>()};
  cluster.Start({"namespace", "garbage-collector", "resourcequota", "serviceaccount",
                 "root-ca-cert-publisher", "validatingadmissionpolicy-status"},
                cluster.sim().Choose(4) == 0 ? std::vector<Kind>() : few);
  testing::Env& env = cluster.sim().env();
  const Context ctx = env.context();
  const Api<Secret> secrets = cluster.In<Secret>("team");
  const Api<ConfigMap> maps = cluster.In<ConfigMap>("team");
  env.Create<Namespace>("metadata: {name: team}");
  const auto first = env.Create<ConfigMap>("metadata: {name: first, namespace: team}");
  const auto second = env.Create<ConfigMap>("metadata: {name: second, namespace: team}");
  Secret shared = ChildOf<Secret>(first, "metadata: {name: shared}").value();
  KEELSON_RETURN_IF_ERROR(SetOwner(second, shared));
  KEELSON_RETURN_IF_ERROR(secrets.Create(ctx, shared).status());
  KEELSON_RETURN_IF_ERROR(secrets.Create(ctx, ChildOf<Secret>(first).value()).status());
  env.Create<ResourceQuota>("{metadata: {name: q, namespace: team}, spec: {hard: {secrets: '9'}}}");
  env.Create<ValidatingAdmissionPolicy>(R"(
metadata: {name: typo}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
  validations: [{expression: has(object.dta)}])");
  KEELSON_RETURN_IF_ERROR(cluster.MaybeSettle());
  KEELSON_RETURN_IF_ERROR(maps.Delete(ctx, "first"));
  KEELSON_RETURN_IF_ERROR(cluster.sim().Settle());

  SIM_EXPECT(secrets.Get(ctx, "shared").ok() && IsNotFound(secrets.Get(ctx, "first").status()));
  const ResourceQuota quota = cluster.In<ResourceQuota>("team").Get(ctx, "q").value();
  SIM_EXPECT(ToValue(quota)["status"]["used"]["secrets"] == Value("1"));
  SIM_EXPECT(cluster.In<ServiceAccount>("team").Get(ctx, "default").ok());
  SIM_EXPECT(maps.Get(ctx, "kube-root-ca.crt").ok());
  const auto policy = cluster.Get<ValidatingAdmissionPolicy>("typo").status();
  SIM_EXPECT(policy.type_checking().expression_warnings_size() == 1);

  KEELSON_RETURN_IF_ERROR(cluster.In<Namespace>().Delete(ctx, "team"));
  KEELSON_RETURN_IF_ERROR(cluster.sim().Settle());
  SIM_EXPECT(IsNotFound(cluster.In<Namespace>().Get(ctx, "team").status()));
  SIM_EXPECT(secrets.List(ctx).value().items.empty() && maps.List(ctx).value().items.empty());
  return absl::OkStatus();
}

TEST_CASE("a namespace is furnished, counted, collected and emptied", "[namespaces]") {
  CheckUnderFaults(0, EmptyANamespace);
}

TEST_CASE("the collector misses no owner whose whole life its feed has skipped") {
  std::string story;
  const auto keep = [&](const testing::RunTrace& run) { story = run.text; };
  CHECK_OK(testing::Simulate(
      {.env = {.controllers = false}, .replay = "1,expiry:0:ConfigMap:1", .on_run = keep},
      [](Simulation& sim) {
        const Cluster cluster(sim, /*strict=*/true);
        const Context ctx = sim.env().context();
        cluster.Start({"garbage-collector"}, {KindOf<ConfigMap>(), KindOf<Secret>()});
        KEELSON_RETURN_IF_ERROR(sim.Settle());
        const auto owner = sim.env().Create<ConfigMap>("metadata: {name: owner}");
        KEELSON_RETURN_IF_ERROR(cluster.In<Secret>().Create(ctx, *ChildOf<Secret>(owner)).status());
        KEELSON_RETURN_IF_ERROR(sim.env().RunFor(absl::Milliseconds(1)));
        KEELSON_RETURN_IF_ERROR(cluster.In<ConfigMap>().Delete(ctx, "owner"));
        KEELSON_RETURN_IF_ERROR(sim.Settle());
        SIM_EXPECT(cluster.All<Secret>().empty());
        return absl::OkStatus();
      }));
  CHECK_THAT(story, Contains("`get configmaps default/owner`: v") &&
                        !Contains("of ConfigMap default/owner"));
}

absl::Status GiveAddresses(const Cluster& cluster) {
  cluster.Start({}, {KindOf<Service>()}, [](BuiltinControllerOptions& options) {
    options.load_balancer = MakeAddressPool("192.0.2.0/30").value();
  });
  const auto addresses = [&] {
    std::multiset<std::string> all;
    for (const Service& service : cluster.All<Service>()) {
      if (service.metadata().has_deletion_timestamp()) continue;
      for (const auto& ingress : service.status().load_balancer().ingress())
        all.insert(ingress.ip());
    }
    return all;
  };
  cluster.sim().Always("no address is given twice", [addresses] {
    const auto all = addresses();
    return std::set(all.begin(), all.end()).size() == all.size();
  });
  const auto create = [&](const char* name) {
    cluster.sim().env().Create<Service>(
        "{metadata: {name: $name}, spec: {type: LoadBalancer, ports: [{port: 80}]}}",
        {{"name", name}});
  };
  create("a");
  create("b");
  KEELSON_RETURN_IF_ERROR(cluster.MaybeSettle());
  KEELSON_RETURN_IF_ERROR(cluster.In<Service>().Delete(cluster.sim().env().context(), "a"));
  create("c");
  KEELSON_RETURN_IF_ERROR(cluster.sim().Settle());
  SIM_EXPECT(addresses().size() == 2);
  return absl::OkStatus();
}

TEST_CASE("load balancers share a pool that has no address to spare", "[balancers]") {
  CheckUnderFaults(0, GiveAddresses);
}

}  // namespace
}  // namespace keelson::test
