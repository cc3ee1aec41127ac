// SPDX-License-Identifier: Apache-2.0
//
// The writes of a reconciler, which works from a copy that may be stale.
#include "controller/faulty_line.h"
#include "controller/rig.h"
#include "keelson/controller/conditions.h"
#include "keelson/controller/crd.h"
#include "keelson/controller/owner.h"
#include "keelson/controller/status.h"
#include "orchard.pb.h"
#include "support/test_cluster.h"

namespace keelson::test {
namespace {

using core::v1::ConfigMap;
using orchards::Orchard;

struct Orchards {
  explicit Orchards(const TestCluster& cluster, bool status_subresource = true)
      : client(cluster.client()), api(client, cluster.namespace_name()) {
    REQUIRE_OK(InstallCrd<Orchard>(ctx, client, {.status_subresource = status_subresource}));
  }

  Orchard Plant() const {
    Orchard orchard;
    orchard.mutable_metadata()->set_name("a");
    orchard.mutable_spec()->set_farmer("ann");
    return Ok(api.Create(ctx, orchard));
  }
  absl::Status Report(const Orchard& seen, const std::string& type, bool holds) const {
    return EditStatus(ctx, client, seen, [&](orchards::OrchardStatus& status) {
      SetCondition(*status.mutable_conditions(), {type, holds, "Seen"}, absl::Now());
    });
  }
  Lines Conditions() const {
    Lines lines;
    const Orchard stored = Ok(api.Get(ctx, "a"));
    for (const auto& each : stored.status().conditions()) {
      lines.push_back(each.type() + "=" + each.status());
    }
    return lines;
  }

  const Context ctx = TestContext();
  const Client client;
  const Api<Orchard> api;
};

TEST_CASE("a status edited from a stale copy keeps what another wrote since") {
  FOR_EACH_CLUSTER(cluster);
  const Orchards it(cluster);
  const Orchard planted = it.Plant();
  REQUIRE_OK(it.Report(planted, "Theirs", true));
  const Orchard stale = Ok(it.api.Get(it.ctx, "a"));
  REQUIRE_OK(it.Report(stale, "Theirs", false));

  CHECK_OK(it.Report(stale, "Ours", true));
  CHECK(it.Conditions() == Lines{"Theirs=False", "Ours=True"});
}

TEST_CASE("the status of a deleted object is not written on its namesake") {
  FOR_EACH_CLUSTER(cluster);
  const Orchards it(cluster);
  Orchard first = it.Plant();
  REQUIRE_OK(it.api.Delete(it.ctx, "a"));
  CHECK_OK(it.Report(first, "Ready", true));
  const Orchard second = it.Plant();

  CHECK_OK(it.Report(first, "Ready", true));
  SetCondition(*first.mutable_status()->mutable_conditions(), {"Ready", true, "Seen"}, absl::Now());
  CHECK(IsConflict(it.api.ApplyStatus(it.ctx, first).status()));
  CHECK(it.Conditions().empty());

  first.mutable_metadata()->set_uid(second.metadata().uid());
  CHECK_OK(it.api.ApplyStatus(it.ctx, first));
  CHECK(it.Conditions() == Lines{"Ready=True"});
}

TEST_CASE("a missing status subresource does not pass for an object that is gone") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  const Orchards it(cluster, /*status_subresource=*/false);
  CHECK(absl::IsFailedPrecondition(it.Report(it.Plant(), "Ready", true)));
}

TEST_CASE("an owned object is created and repaired, and no one else's is touched") {
  FOR_EACH_CLUSTER(cluster);
  const Context ctx = TestContext();
  const Api<ConfigMap> maps(cluster.client(), cluster.namespace_name());
  const ConfigMap owner = Ok(maps.Create(ctx, ValueMap("owner", "1")));
  const auto line = std::make_shared<FaultyLine>(cluster.transport());
  const auto apply = [&](const ConfigMap& as, const std::string& name) {
    return ApplyOwned(ctx, Client(line), as, ValueMap(name, "wanted"));
  };
  CHECK(IsOwnedBy(Ok(apply(owner, "mine")).metadata(), owner.metadata()));
  REQUIRE_OK(maps.Patch(ctx, "mine", PatchType::kMerge,
                        Value::Map{{"data", Value::Map{{"v", "drifted"}}}}, {.manager = "other"}));
  CHECK(Ok(apply(owner, "mine")).data().at("v") == "wanted");

  ConfigMap namesake = owner;
  namesake.mutable_metadata()->set_uid("another");
  CHECK(IsAlreadyExists(apply(namesake, "mine").status()));
  const std::string version = PutValue(maps, "theirs", "kept");
  CHECK(IsAlreadyExists(apply(owner, "theirs").status()));
  // As if it had been made just after the read.
  line->AnswerNext("/theirs", 404, "");
  CHECK(IsAlreadyExists(apply(owner, "theirs").status()));
  CHECK(Ok(maps.Get(ctx, "theirs")).metadata().resource_version() == version);
}

}  // namespace
}  // namespace keelson::test
