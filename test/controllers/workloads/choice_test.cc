// SPDX-License-Identifier: Apache-2.0
#include "controllers/workloads/rig.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/controllers/builtin.h"

namespace keelson::test {
namespace {

TEST_CASE("controllers are chosen by name, kube-controller-manager's too") {
  using Names = std::set<std::string>;
  CHECK(Ok(ChosenControllers({.enabled = {"job-controller", "podgc", "replicationcontroller"},
                              .only_enabled = true})) ==
        Names{"job", "pod-garbage-collector", "replicationcontroller"});
  CHECK_FALSE(Ok(ChosenControllers({})).contains("job"));
  CHECK_FALSE(Ok(ChosenControllers({.scheduler = false})).contains("scheduler"));

  const Names most = Ok(ChosenControllers({.workloads = true, .disabled = {"job", "namespace"}}));
  CHECK(most.contains("cronjob"));
  CHECK_FALSE(most.contains("job"));
  CHECK_FALSE(most.contains("namespace"));
}

TEST_CASE("a controller's name that is mistyped, or given both ways, is refused") {
  CHECK_THROWS_WITH(testing::Env({.disabled_controllers = {"deployments"}}),
                    Contains("\"deployments\"; there are garbage-collector, "));
  CHECK_THROWS_WITH(testing::Env({.enabled_controllers = {"-controller"}}),
                    Contains("there is no"));
  CHECK_THROWS_WITH(
      testing::Env({.enabled_controllers = {"job"}, .disabled_controllers = {"job-controller"}}),
      Contains("both enabled and disabled"));
}

TEST_CASE("a controller runs alone when it is asked for, and not when it is turned off") {
  const Rig alone({.controllers = false, .enabled_controllers = {"serviceaccount"}});
  CHECK(alone.All<core::v1::ServiceAccount>().size() == 1);
  CHECK(alone.All<core::v1::ConfigMap>().empty());

  const Rig without({.nodes = 1, .disabled_controllers = {"serviceaccount"}});
  CHECK(without.All<core::v1::ServiceAccount>().empty());
  CHECK(without.All<core::v1::ConfigMap>().size() == 1);
}

}  // namespace
}  // namespace keelson::test
