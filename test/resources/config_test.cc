// SPDX-License-Identifier: Apache-2.0
#include "keelson/http/tls.h"
#include "support/cluster.h"
#include "support/rule_cases.h"

namespace keelson::test {
namespace {

TEST_CASE("a config map has sound keys, at most 1 MiB, and can be frozen") {
  const Cluster cluster;
  const std::string maps = "/api/v1/namespaces/default/configmaps";
  CheckCreates(cluster, maps,
               {{"data: {'a b': v, '..c': v}", {"Invalid data[a b]", "Invalid data[..c]"}},
                {"data: {k: v}, binaryData: {k: eA==}", {"Invalid data[k]"}},
                {"data: {k: " + std::string(1 << 20, 'v') + "}", {}},
                {"data: {k: " + std::string(1 << 20, 'v') + ", l: v}", {"TooLong []"}}});
  cluster.Create(maps, "{metadata: {name: x}, immutable: true, data: {k: v}}");
  CheckPatches(cluster, maps + "/x",
               {{"metadata: {labels: {a: b}}", {}},
                {"immutable: null, data: {k: w}", {"Forbidden immutable", "Forbidden data"}}});
}

TEST_CASE("a secret takes in its stringData, and holds what its type needs") {
  const Cluster cluster;
  const std::string secrets = "/api/v1/namespaces/default/secrets";
  const Value secret =
      cluster.Create(secrets, "{metadata: {name: s}, data: {k: eA==}, stringData: {k: hi}}");
  CHECK(secret["data"] == Yaml("{k: aGk=}"));
  CHECK(secret["stringData"].is_null());
  CHECK(secret["type"] == "Opaque");
  CheckPatches(cluster, secrets + "/s", {{"type: other", {"Invalid type"}}});
  CheckCreates(cluster, secrets,
               {{"type: kubernetes.io/tls", {"Required data[tls.crt]", "Required data[tls.key]"}},
                {"type: kubernetes.io/basic-auth, data: {password: ''}", {}},
                {"type: kubernetes.io/ssh-auth", {"Required data[ssh-privatekey]"}},
                {"type: kubernetes.io/dockercfg, stringData: {.dockercfg: '[]'}",
                 {"Invalid data[.dockercfg]"}}});
}

TEST_CASE("a TLS secret is warned of only when its key is not its certificate's") {
  const Cluster cluster;
  const http::Credentials own = Ok(http::MakeCertificateAuthority("own"));
  const auto warnings = [&](const std::string& key) {
    Value secret = Yaml("{metadata: {generateName: s}, type: kubernetes.io/tls}");
    secret.mutable_map()["stringData"] = Value::Map{{"tls.crt", own.certificate}, {"tls.key", key}};
    const Answer answer = cluster.Send("POST", "/api/v1/namespaces/default/secrets", secret);
    CHECK(answer.code == 201);
    return answer.warnings.size();
  };
  CHECK(warnings(own.key) == 0);
  CHECK(warnings(Ok(http::MakeCertificateAuthority("other")).key) == 1);
}

TEST_CASE("a quota names resources that its scopes cover") {
  CheckCreates(Cluster(), "/api/v1/namespaces/default/resourcequotas",
               {{"spec: {hard: {count/jobs.batch: 1, cpu: 500m}}", {}},
                {"spec: {hard: {gpu: 1, pods: 500m}}",
                 {"Invalid spec.hard[gpu]", "Invalid spec.hard[pods]"}},
                {"spec: {hard: {cpu: 1}, scopes: [BestEffort]}", {"Invalid spec.scopes"}},
                {"spec: {scopes: [Terminating, NotTerminating]}", {"Invalid spec.scopes"}}});
}

TEST_CASE("a lease is created by an update, and replaced only by one who has read it") {
  const Cluster cluster;
  const std::string path = "/apis/coordination.k8s.io/v1/namespaces/default/leases/x";
  const Value lease = Yaml("{metadata: {name: x}, spec: {holderIdentity: me}}");
  CHECK(cluster.Put(path, lease).code == 201);
  CHECK(cluster.Put(path, lease).code == 422);
  CheckPatches(cluster, path,
               {{"spec: {leaseDurationSeconds: 0}", {"Invalid spec.leaseDurationSeconds"}}});
}

}  // namespace
}  // namespace keelson::test
