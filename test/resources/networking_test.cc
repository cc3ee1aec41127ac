// SPDX-License-Identifier: Apache-2.0
#include "absl/strings/str_join.h"
#include "support/cluster.h"

namespace keelson::test {
namespace {

std::string TrafficUrl(const std::string& plural) {
  if (plural == "services" || plural == "endpoints") return "/api/v1/namespaces/default/" + plural;
  if (plural == "endpointslices") return "/apis/discovery.k8s.io/v1/namespaces/default/" + plural;
  const bool namespaced = plural == "ingresses" || plural == "networkpolicies";
  return "/apis/networking.k8s.io/v1/" + (namespaced ? "namespaces/default/" + plural : plural);
}

TEST_CASE("a malformed networking object is refused with Kubernetes' causes") {
  struct Case {
    const char* plural;
    std::string fields;
    const char* causes;
  };
  const Case cases[] = {
      {"services", "spec: {}", "Required spec.ports"},
      {"services", "spec: {ports: [{name: a, port: 1}, {port: 1, nodePort: 30001}]}",
       "Duplicate spec.ports[1], Forbidden spec.ports[1].nodePort, Required spec.ports[1].name"},
      {"services", "spec: {type: ExternalName, clusterIP: None}",
       "Forbidden spec.clusterIPs, Required spec.externalName"},
      {"services", "spec: {ports: [{port: 1}], clusterIP: 10.0.255.255}",
       "Invalid spec.clusterIPs"},
      {"services", "spec: {ports: [{port: 1}], ipFamilies: [IPv6]}", "Invalid spec.ipFamilies[0]"},
      {"services", "spec: {ports: [{port: 1}], externalIPs: [127.0.0.1], loadBalancerClass: a}",
       "Forbidden spec.loadBalancerClass, Invalid spec.externalIPs[0]"},
      {"endpoints", "subsets: [{ports: [{port: 0}]}]",
       "Invalid subsets[0].ports[0].port, Required subsets[0]"},
      {"endpointslices", "ports: [{}, {}]", "Duplicate ports[1].name, Required addressType"},
      {"endpointslices", "addressType: IPv6, endpoints: [{addresses: [192.0.2.1, 'FD00::1']}]",
       "Invalid endpoints[0].addresses, Invalid endpoints[0].addresses[1]"},
      {"ingresses", "spec: {}", "Invalid spec"},
      {"ingresses", "spec: {rules: [{host: 192.0.2.1, http: {paths: [{}]}}]}",
       "Invalid spec.rules[0].host, Required spec.rules[0].http.paths[0].pathType"},
      {"ingressclasses", "spec: {controller: a, parameters: {kind: a, name: b, namespace: c}}",
       "Forbidden spec.parameters.namespace, Invalid spec.controller"},
      {"networkpolicies", "spec: {egress: [{ports: [{port: 5, endPort: 4}], to: [{}]}]}",
       "Invalid spec.egress[0].ports[0].endPort, Required spec.egress[0].to[0]"},
      {"ipaddresses", "spec: {}", "Invalid metadata.name, Required spec.parentRef"},
      {"servicecidrs", "spec: {cidrs: [10.9.0.1/24]}", "Invalid spec.cidrs[0]"},
  };
  const Cluster cluster;
  for (const Case& c : cases) {
    INFO(c.plural << " " << c.fields);
    const Answer answer =
        cluster.Post(TrafficUrl(c.plural), "{metadata: {name: a}, " + c.fields + "}");
    CHECK(absl::StrJoin(answer.Causes(), ", ") == c.causes);
  }
}

TEST_CASE("an update keeps what a Service was given, and a new type drops what it cannot use") {
  const Cluster cluster;
  const std::string url = TrafficUrl("services") + "/a";
  const std::string body =
      "{metadata: {name: a}, spec: {type: LoadBalancer, externalTrafficPolicy: Local,"
      " ports: [{port: 80}]}}";
  const Value created = cluster.Create(TrafficUrl("services"), body);
  CHECK(created["spec"]["healthCheckNodePort"].as_int() >= 30086);
  CHECK(cluster.Put(url, Yaml(body)).body == created);
  CHECK(cluster.TableRow(url)["External-IP"] == Value("<pending>"));
  CHECK(cluster.MergePatch(url, "{spec: {clusterIP: 10.0.0.9}}").Causes() ==
        std::vector<std::string>{"Invalid spec.clusterIPs[0]"});

  cluster.MergePatch(url + "/status", "{status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}}");
  CHECK(cluster.TableRow(url)["External-IP"] == Value("192.0.2.1"));

  const Answer changed = cluster.MergePatch(url, "{spec: {type: ExternalName, externalName: a.b}}");
  CHECK(changed["spec"] == Yaml("{type: ExternalName, externalName: a.b, sessionAffinity: None,"
                                " ports: [{port: 80, protocol: TCP, targetPort: 80}]}"));
  CHECK(changed["status"] == Yaml("{loadBalancer: {}}"));
  CHECK(cluster.Get(TrafficUrl("services") + "?fieldSelector=spec.type%3DExternalName")["items"]
            .as_array()
            .size() == 1);
}

TEST_CASE("an Ingress that names no class gets the default one") {
  const Cluster cluster;
  cluster.Create(TrafficUrl("ingressclasses"), "{metadata: {name: a}, spec: {controller: a.b/c}}");
  cluster.Create(TrafficUrl("ingressclasses"),
                 "{metadata: {name: b, annotations: {ingressclass.kubernetes.io/is-default-class:"
                 " 'true'}}, spec: {controller: a.b/c}}");
  const auto class_of = [&](const std::string& fields) {
    return cluster.Create(TrafficUrl("ingresses"),
                          "{metadata: {generateName: i}, spec: {rules: [{}]" + fields +
                              "}}")["spec"]["ingressClassName"];
  };
  CHECK(class_of("") == Value("b"));
  CHECK(class_of(", ingressClassName: a") == Value("a"));
}

TEST_CASE("a Service takes its Endpoints with it, but not in a dry run") {
  const Cluster cluster;
  const std::string base = "/api/v1/namespaces/default/";
  cluster.Create(base + "services", "{metadata: {name: a}, spec: {ports: [{port: 80}]}}");
  cluster.Create(base + "endpoints", "metadata: {name: a}");
  CHECK(cluster.Delete(base + "services/a?dryRun=All").code == 200);
  CHECK(cluster.Get(base + "endpoints/a").code == 200);
  CHECK(cluster.Delete(base + "services/a").code == 200);
  CHECK(cluster.Get(base + "endpoints/a").code == 404);
}

}  // namespace
}  // namespace keelson::test
