// SPDX-License-Identifier: Apache-2.0
//
// A control plane, and short ways to make and change its pods.
#pragma once

#include <string>

#include "absl/strings/str_join.h"
#include "support/cluster.h"

namespace keelson::test {

// The status code, and then any causes: "422 Forbidden spec".
inline std::string CodeAndCauses(const Answer& answer) {
  const std::string causes = answer.code == 422 ? absl::StrJoin(answer.Causes(), ", ") : "";
  return std::to_string(answer.code) + (causes.empty() ? "" : " ") + causes;
}

struct PodCluster : Cluster {
  using Cluster::Cluster;

  // `spec` holds members of the spec, which may replace the one container.
  Answer PostPod(const std::string& name, const std::string& spec = "") const {
    Value pod = Yaml("{metadata: {name: " + name + "}, spec: {" + spec + "}}");
    Value& containers = pod.Ensure("spec").Ensure("containers");
    if (containers.is_null()) containers = Yaml("[{name: c, image: i}]");
    return Send("POST", pods, pod);
  }
  // The pod "a", or the end of the test case.
  Value MakePod(const std::string& spec = "") const {
    Answer answer = PostPod("a", spec);
    REQUIRE(CodeAndCauses(answer) == "201");
    return std::move(answer.body);
  }
  void Report(const std::string& status) const {
    REQUIRE(CodeAndCauses(MergePatch(a + "/status", "{status: " + status + "}")) == "200");
  }

  const std::string in_default = "/api/v1/namespaces/default";
  const std::string pods = in_default + "/pods";
  const std::string a = pods + "/a";
};

struct WriteCase {
  const char* input;
  const char* outcome;
};

}  // namespace keelson::test
