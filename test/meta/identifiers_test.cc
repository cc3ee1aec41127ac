// SPDX-License-Identifier: Apache-2.0
#include "keelson/meta/identifiers.h"

#include "support/check.h"

namespace keelson::test {
namespace {

TEST_CASE("identifiers print as Kubernetes prints them") {
  const GroupVersionKind deployment = GroupVersionKind::From("apps/v1", "Deployment");
  CHECK(deployment.ToString() == "apps/v1, Kind=Deployment");
  CHECK(deployment.group_kind().ToString() == "Deployment.apps");
  CHECK(GroupVersionKind::From("v1", "Pod").api_version() == "v1");
  CHECK(GroupVersionResource{"", "v1", "pods"}.ToString() == "/v1, Resource=pods");
  CHECK(ObjectKey{"default", "web"}.ToString() == "default/web");
  CHECK(ObjectKey{"", "node-1"}.ToString() == "node-1");
}

TEST_CASE("versions are preferred by stability, then by number, then by name") {
  const std::vector<std::string> order = {"v10",      "v2",      "v1",        "v11beta2",
                                          "v3beta10", "v3beta2", "v12alpha1", "v11alpha2",
                                          "foo1",     "foo10",   "v-1",       "v1beta"};
  for (std::size_t i = 0; i < order.size(); ++i) {
    for (std::size_t j = 0; j < order.size(); ++j) {
      CAPTURE(order[i], order[j]);
      CHECK(IsPreferredVersion(order[i], order[j]) == (i < j));
    }
  }
}

}  // namespace
}  // namespace keelson::test
