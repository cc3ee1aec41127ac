// SPDX-License-Identifier: Apache-2.0
#include "keelson/client/api.h"
#include "keelson/controlplane/control_plane.h"
#include "keelson/legacy/client.h"
#include "keelson/legacy/flat.pb.h"
#include "keelson/legacy/scheme.h"
#include "keelson/legacy/v1beta3.pb.h"
#include "support/check.h"
#include "support/rest_client.h"

namespace keelson::test::versioning_page {

TEST_CASE("versioning.md: a client with the dialects reads a pod in each old version") {
  const Server server = Ok(CreateControlPlane(
      {.builtin = {.admission = {.disabled = {"ServiceAccount"}}}, .legacy = true}));
  const Context ctx = TestContext();
  REQUIRE_OK(server.WaitUntilReady(ctx));
  const auto transport = server.Connect();
  RestClient(transport).Create("/api/v1/namespaces", "metadata: {name: shop}");
  RestClient(transport).Create("/api/v1/namespaces/shop/pods", R"(
    metadata: {name: web}
    spec: {nodeName: a, containers: [{name: c, image: i}]})");

  const Client client(transport, {.dialects = LegacyClientDialects()});
  const Api<legacy::flat::Pod> v1beta1(client, "shop");
  const Api<legacy::flat::Pod> v1beta2(client, *legacy::KindIn("v1beta2", "Pod"), "shop");
  const Api<legacy::v1beta3::Pod> v1beta3(client, "shop");

  CHECK(Ok(v1beta1.Get(ctx, "web")).metadata().id() == "web");
  CHECK(Ok(v1beta2.List(ctx, {.fields = "spec.nodeName=a"})).items.size() == 1);
  CHECK(Ok(v1beta3.Get(ctx, "web")).spec().host() == "a");
}

}  // namespace keelson::test::versioning_page
