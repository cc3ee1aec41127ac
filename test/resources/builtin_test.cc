// SPDX-License-Identifier: Apache-2.0
#include <algorithm>

#include "support/cluster.h"

namespace keelson::test {
namespace {

TEST_CASE("a new control plane has the four system namespaces") {
  const Answer list = Cluster().Get("/api/v1/namespaces");
  std::vector<std::string> names;
  for (const Value& item : list["items"].as_array()) {
    names.push_back(item["metadata"]["name"].as_string());
  }
  CHECK(names ==
        std::vector<std::string>{"default", "kube-node-lease", "kube-public", "kube-system"});
}

TEST_CASE("every resource that discovery offers to list can be listed, and checks its metadata") {
  const Cluster cluster;
  std::vector<std::string> prefixes = {"/api/v1"};
  const Answer groups = cluster.Get("/apis");
  for (const Value& group : groups["groups"].as_array()) {
    for (const Value& version : group["versions"].as_array()) {
      prefixes.push_back("/apis/" + version["groupVersion"].as_string());
    }
  }
  int stored = 0;
  for (const std::string& prefix : prefixes) {
    const Answer discovery = cluster.Get(prefix);
    for (const Value& resource : discovery["resources"].as_array()) {
      if (std::ranges::count(resource["verbs"].as_array(), Value("watch")) == 0) continue;
      const std::string path = prefix +
                               (resource["namespaced"].as_bool() ? "/namespaces/default/" : "/") +
                               resource["name"].as_string();
      INFO(path);
      CHECK(cluster.Get(path)["kind"] == resource["kind"].as_string() + "List");
      CHECK(cluster.Post(path, "{metadata: {name: a, labels: {'bad key': b}}}").code == 422);
      ++stored;
    }
  }
  CHECK(stored == 58);
}

TEST_CASE("two control planes in one process share nothing") {
  const Cluster first;
  const Cluster second;
  first.Create("/api/v1/namespaces/default/configmaps", "{metadata: {name: a}}");
  CHECK(second.Get("/api/v1/namespaces/default/configmaps/a").code == 404);
}

}  // namespace
}  // namespace keelson::test
