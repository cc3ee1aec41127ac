// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <utility>

#include "support/cluster.h"

namespace keelson::test {

inline const std::string kV1 = "/api/v1/namespaces/shop/";
inline const std::string kBeta1 = "/api/v1beta1/";
inline const std::string kBeta2 = "/api/v1beta2/";
inline const std::string kBeta3 = "/api/v1beta3/";
inline const std::string kInShop = "?namespace=shop";

// A control plane that serves the historical versions, and has the namespace "shop".
class LegacyCluster : public Cluster {
 public:
  explicit LegacyCluster(ControlPlaneOptions options = {})
      : Cluster(WithLegacy(std::move(options))) {
    Create("/api/v1/namespaces", "{metadata: {name: shop}}");
  }

  // In "shop", through v1. `spec` has members to add.
  Value AddPod(const std::string& name, const std::string& spec = "") const {
    return Create(kV1 + "pods", "{metadata: {name: " + name + ", labels: {app: " + name +
                                    "}}, spec: {containers: [{name: c, image: 'i:1'}], " + spec +
                                    "}}");
  }

 private:
  static ControlPlaneOptions WithLegacy(ControlPlaneOptions options) {
    options.legacy = true;
    return options;
  }
};

// `members` are added at the top level.
inline std::string FlatPod(const std::string& name, const std::string& members = "") {
  return "{id: " + name + ", desiredState: {manifest: {containers: [{name: c, image: 'i:1'}]}}, " +
         members + "}";
}

// The names in a list of any version, each followed by a space; or the code of a failure.
inline std::string NamesIn(const Answer& list) {
  if (list.code != 200) return std::to_string(list.code);
  std::string names;
  for (const Value& item : list["items"].as_array()) {
    names += item["id"].as_string() + item["metadata"]["name"].as_string() + " ";
  }
  return names;
}

}  // namespace keelson::test
