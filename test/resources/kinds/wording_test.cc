// SPDX-License-Identifier: Apache-2.0
//
// The phrases that other projects' tests match on. Each is kube-apiserver's.
#include <initializer_list>
#include <string>

#include "support/cluster.h"

namespace keelson::test {
namespace {

struct Wording {
  std::string collection;
  std::string fields;
  std::string phrase;
};

Answer TryToCreate(const Cluster& cluster, const Wording& one) {
  Value object = Yaml("{" + one.fields + "}");
  if (object["metadata"]["name"].is_null()) object.Ensure("metadata").Ensure("name") = "a";
  return cluster.Send("POST", one.collection + "?dryRun=All", object);
}

TEST_CASE("a refusal has Kubernetes' field, value and phrase") {
  const Cluster cluster;
  const std::string core = "/api/v1/namespaces/default/";
  const std::string networking = "/apis/networking.k8s.io/v1/namespaces/default/";
  for (const Wording& one : std::initializer_list<Wording>{
           {core + "configmaps", "metadata: {name: A_}",
            "ConfigMap \"A_\" is invalid: metadata.name: Invalid value: \"A_\": a lowercase RFC "
            "1123 subdomain must consist of lower case alphanumeric characters"},
           {core + "configmaps", "metadata: {labels: {a b: c}}",
            "name part must consist of alphanumeric characters, '-', '_' or '.'"},
           {core + "configmaps", "metadata: {labels: {a: b c}}",
            "a valid label must be an empty string or consist of alphanumeric characters"},
           {core + "configmaps", "data: {a b: c}", "a valid config key must consist of"},
           {core + "services", "metadata: {name: 1a}",
            "a DNS-1035 label must consist of lower case"},
           {core + "services", "spec: {ports: [{port: 1, targetPort: '12'}]}",
            "must contain at least one letter (a-z)"},
           {core + "services", "spec: {ports: [{port: 1, nodePort: 30001}]}",
            "may not be used when `type` is 'ClusterIP'"},
           {core + "endpoints", "subsets: [{addresses: [{ip: 127.0.0.1}]}]",
            "may not be in the loopback range (127.0.0.0/8, ::1/128)"},
           {core + "persistentvolumeclaims", "spec: {}", "at least 1 access mode is required"},
           {core + "limitranges", "spec: {limits: [{type: Pod, min: {cpu: 2}, max: {cpu: 1}}]}",
            "min value 2 is greater than max value 1"},
           {"/api/v1/persistentvolumes", "spec: {}",
            "spec: Required value: must specify a volume type"},
           {networking + "ingresses", "spec: {}",
            "either `defaultBackend` or `rules` must be specified"},
           {networking + "networkpolicies", "spec: {ingress: [{from: [{}]}]}",
            "must specify a peer"},
           {"/apis/networking.k8s.io/v1/servicecidrs", "spec: {cidrs: [192.0.2.1/24]}",
            "must not have bits set beyond the prefix length"},
           {"/apis/rbac.authorization.k8s.io/v1/clusterroles", "rules: [{}]",
            "verbs must contain at least one value"},
           {"/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations", "webhooks: [{}]",
            "must specify one of None, NoneOnDryRun"},
           {"/apis/certificates.k8s.io/v1/certificatesigningrequests", "spec: {}",
            "PEM block type must be CERTIFICATE REQUEST"}}) {
    CHECK_THAT(TryToCreate(cluster, one)["message"].as_string(), test::Contains(one.phrase));
  }
}

TEST_CASE("a warning has Kubernetes' field and phrase") {
  const Cluster cluster;
  const std::string core = "/api/v1/namespaces/default/";
  for (const Wording& one : std::initializer_list<Wording>{
           {core + "endpoints", "subsets: [{addresses: [{ip: 192.0.2.007}]}]",
            "subsets[0].addresses[0].ip: non-standard IP address"},
           {core + "services", "spec: {clusterIP: None, externalIPs: [192.0.2.1]}",
            "spec.externalIPs is ignored for headless services"},
           {"/api/v1/nodes", "spec: {podCIDR: 192.0.2.1/24}", "is ambiguous in this context"},
           {"/apis/node.k8s.io/v1/runtimeclasses",
            "handler: a, scheduling: {nodeSelector: {beta.kubernetes.io/os: a}}",
            "scheduling.nodeSelector: deprecated since v1.14"}}) {
    std::string warnings;
    for (const std::string& warning : TryToCreate(cluster, one).warnings) warnings += warning;
    CHECK_THAT(warnings, test::Contains(one.phrase));
  }
}

}  // namespace
}  // namespace keelson::test
