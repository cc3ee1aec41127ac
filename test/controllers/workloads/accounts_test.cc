// SPDX-License-Identifier: Apache-2.0
#include "controllers/workloads/rig.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/api/core/v1/namespace.pb.h"

namespace keelson::test {
namespace {

using core::v1::ConfigMap;
using core::v1::ServiceAccount;

TEST_CASE("a new namespace takes a pod at once, which gets its default account") {
  const Rig rig;
  for (int i = 0; i < 20; ++i) {
    const std::string home = "team-" + std::to_string(i);
    rig.Create<core::v1::Namespace>("{metadata: {name: " + home + "}}");
    const auto pod = rig.Create<core::v1::Pod>("{metadata: {name: a, namespace: " + home +
                                               "}, spec: {containers: [{name: c, image: i}]}}");
    CHECK(pod.spec().service_account_name() == "default");
    CHECK(pod.spec().volumes_size() == 1);
  }
}

TEST_CASE("with nodes a pod needs its account, unless that admission is disabled") {
  constexpr char kPod[] =
      "{metadata: {name: a}, spec: {serviceAccountName: robot, containers: [{name: c, image: i}]}}";
  CHECK_THROWS_WITH(Rig().Create<core::v1::Pod>(kPod), Contains("\"robot\" not found"));
  const Rig lax({.nodes = 1, .disabled_admission_plugins = {"ServiceAccount"}});
  CHECK(lax.Create<core::v1::Pod>(kPod).spec().volumes().empty());
}

TEST_CASE("an Env without nodes gives a namespace nothing") {
  const Rig rig(testing::EnvOptions{});
  CHECK(rig.All<ServiceAccount>().empty());
  CHECK(rig.All<ConfigMap>().empty());
}

TEST_CASE("the default account comes back when it is deleted") {
  const Rig rig;
  const std::string first = rig.Get<ServiceAccount>("default").metadata().uid();
  rig.Remove<ServiceAccount>("default");
  CHECK(rig.Get<ServiceAccount>("default").metadata().uid() != first);
}

TEST_CASE("each namespace holds the authority of the server's port") {
  Rig rig;
  const auto published = [&] { return rig.Get<ConfigMap>("kube-root-ca.crt").data().at("ca.crt"); };
  CHECK(published().empty());

  const std::string authority = rig.Listen().certificate_authority;
  CHECK(published() == authority);
  rig.Patch<ConfigMap>("kube-root-ca.crt", "{data: {ca.crt: forged}}");
  CHECK(published() == authority);
  rig.Remove<ConfigMap>("kube-root-ca.crt");
  CHECK(published() == authority);
}

TEST_CASE("a server that has no port yet leaves the published authority alone") {
  const Rig rig;
  rig.Patch<ConfigMap>("kube-root-ca.crt", "{data: {ca.crt: earlier}}");
  CHECK(rig.Get<ConfigMap>("kube-root-ca.crt").data().at("ca.crt") == "earlier");
}

TEST_CASE("a namespace goes in spite of what it is given") {
  const Rig rig;
  rig.Add<core::v1::Namespace>("{metadata: {name: brief}}");
  rig.Remove<core::v1::Namespace>("brief");
  CHECK_OK(rig.AwaitGone<core::v1::Namespace>({"", "brief"}));
}

}  // namespace
}  // namespace keelson::test
