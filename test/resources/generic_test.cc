// SPDX-License-Identifier: Apache-2.0
#include "support/cluster.h"

namespace keelson::test {
namespace {

TEST_CASE("whoever stores a webhook or a policy is warned that it is not enforced") {
  const Cluster cluster;
  for (const std::string resource :
       {"validatingwebhookconfigurations", "mutatingwebhookconfigurations",
        "validatingadmissionpolicies"}) {
    const Answer answer =
        cluster.Post("/apis/admissionregistration.k8s.io/v1/" + resource, "{metadata: {name: a}}");
    CHECK(answer.code == 201);
    CHECK_THAT(answer.warnings.at(0), Catch::Contains("not enforced"));
  }
}

TEST_CASE("a signing request names its real author, and is approved only through approval") {
  const Cluster cluster;
  const std::string requests = "/apis/certificates.k8s.io/v1/certificatesigningrequests";
  const std::string approved = "{status: {conditions: [{type: Approved, status: 'True'}]}}";
  CHECK(cluster.Create(requests,
                       "{metadata: {name: a}, spec: {username: other}}")["spec"]["username"] ==
        "admin");
  CHECK(cluster.MergePatch(requests + "/a", "{spec: {username: other}}")["spec"]["username"] ==
        "admin");
  CHECK(cluster.MergePatch(requests + "/a/status", approved)["status"] == Yaml("{}"));
  CHECK(cluster.MergePatch(requests + "/a/approval", approved)["status"]["conditions"]
            .as_array()
            .size() == 1);
}

}  // namespace
}  // namespace keelson::test
