// SPDX-License-Identifier: Apache-2.0
#include "keelson/admission/certificates.h"

#include "absl/strings/escaping.h"
#include "keelson/api/certificates/v1/types.pb.h"
#include "keelson/api/scheme.h"
#include "support/cluster.h"
#include "support/rule_cases.h"

namespace keelson::test {
namespace {

using test::Contains;

// For CN=u, O=dev; the same with O=system:masters added; and a self-signed certificate.
const std::string kPlain = R"(-----BEGIN CERTIFICATE REQUEST-----
MIHVMHwCAQAwGjEKMAgGA1UEAwwBdTEMMAoGA1UECgwDZGV2MFkwEwYHKoZIzj0C
AQYIKoZIzj0DAQcDQgAEP971G3ASybNaLUnawJjPsxGU9nQ1+gAcy3XSngeDHhIb
0NuFeLYlZxG4dePQ/oEmW8TeeVy8ToJDa4UANSbWQKAAMAoGCCqGSM49BAMCA0kA
MEYCIQCKWcL1dg1YgzusvJARAJUEl/NA1QybWbhQ4VpQ1HpvtQIhAOYbCqLek0ZQ
s9WLQdmJmL9QchHMUshhMG7r8ZHeQghp
-----END CERTIFICATE REQUEST-----
)";
const std::string kMaster = R"(-----BEGIN CERTIFICATE REQUEST-----
MIHtMIGVAgEAMDMxCjAIBgNVBAMMAXUxDDAKBgNVBAoMA2RldjEXMBUGA1UECgwO
c3lzdGVtOm1hc3RlcnMwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAARZE+ihIMSh
IQm7uBrAM4ZZFKRoGegtjdMCqoTnSbwhcz20Lq28hThx+Wx1pQBPi8Cc4MdS2c1k
pbKmxXDP+iXPoAAwCgYIKoZIzj0EAwIDRwAwRAIgUFRTZsGQYYSnH60WIqc/Ccdd
I4ulUcJgP1+O/gYundwCIHUa6OEVQzAJkNyKg+YlXCJkhFrbPrZnDI1mIwWA6zx5
-----END CERTIFICATE REQUEST-----
)";
const std::string kCertificate = R"(-----BEGIN CERTIFICATE-----
MIIBbjCCAROgAwIBAgIUfnwzFkxdkqFdExUZ9o6fXoPBgkwwCgYIKoZIzj0EAwIw
DDEKMAgGA1UEAwwBdTAeFw0yNjEyMzEwMzQ0MzFaFw0yNzAxMzAwMzQ0MzFaMAwx
CjAIBgNVBAMMAXUwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAAQ/3vUbcBLJs1ot
SdrAmM+zEZT2dDX6ABzLddKeB4MeEhvQ24V4tiVnEbh149D+gSZbxN55XLxOgkNr
hQA1JtZAo1MwUTAdBgNVHQ4EFgQULqbFzaxFS58D67q5STOeeiFP3NMwHwYDVR0j
BBgwFoAULqbFzaxFS58D67q5STOeeiFP3NMwDwYDVR0TAQH/BAUwAwEB/zAKBggq
hkjOPQQDAgNJADBGAiEA0j81XJvsxPo0kRvv+Ue/YHiNBb7+2AnBMqdA6uZKEyAC
IQDp4w+7oZbSsGelFJFRH1NJXB2u5T6gtge8AYSJYiYgJw==
-----END CERTIFICATE-----
)";

const std::string kRequests = "/apis/certificates.k8s.io/v1/certificatesigningrequests";
const std::string kRequest = kRequests + "/a";
const std::string kClientSigner = "kubernetes.io/kube-apiserver-client";
const std::string kApproved = "status: {conditions: [{type: Approved, status: 'True'}]}";

std::string Spec(const std::string& signer, const std::string& pem = kPlain,
                 const std::string& more = "usages: [client auth]") {
  return "spec: {signerName: '" + signer + "', request: '" + absl::Base64Escape(pem) + "', " +
         more + "}";
}

std::string Named(const std::string& fields) { return "{metadata: {name: a}, " + fields + "}"; }

std::string Issued(const std::string& pem) {
  return "status: {certificate: '" + absl::Base64Escape(pem) + "'}";
}

// A user who may write every part of a request, and has `verb` on that signer.
RestClient Holder(const Cluster& cluster, const std::string& name, const std::string& verb,
                  const std::string& signer) {
  const std::string rbac = "/apis/rbac.authorization.k8s.io/v1/";
  const std::string metadata = "{metadata: {name: " + name + "}, ";
  cluster.Create(rbac + "clusterroles",
                 metadata + "rules: [{apiGroups: [certificates.k8s.io], resources: ['*'], verbs: " +
                     "[patch]}, {apiGroups: [certificates.k8s.io], resources: [signers], verbs: [" +
                     verb + "], resourceNames: ['" + signer + "']}]}");
  cluster.Create(rbac + "clusterrolebindings",
                 metadata + "roleRef: {kind: ClusterRole, name: " + name +
                     "}, subjects: [{kind: User, name: " + name + "}]}");
  return cluster.As({.name = name});
}

TEST_CASE("approving takes a right on the request's own signer") {
  const Cluster cluster;
  cluster.Create(kRequests, Named(Spec("example.com/a")));
  const auto approve = [&](const RestClient& client, const std::string& spec = "") {
    return client.MergePatch(kRequest + "/approval?dryRun=All", "{" + kApproved + spec + "}");
  };
  const RestClient other = Holder(cluster, "other", "approve", "example.com/b");
  CHECK_THAT(approve(other)["message"].as_string(), Contains("not permitted to approve"));
  CHECK(approve(other, ", spec: {signerName: example.com/b}").code == 403);
  CHECK(approve(Holder(cluster, "signer", "sign", "example.com/a")).code == 403);
  CHECK(approve(Holder(cluster, "exact", "approve", "example.com/a")).code == 200);
  CHECK(approve(Holder(cluster, "domain", "approve", "example.com/*")).code == 200);
}

TEST_CASE("signing takes a right on the signer, unless the status stays as it is") {
  const Cluster cluster;
  cluster.Create(kRequests, Named(Spec("example.com/a")));
  const std::string status = kRequest + "/status";
  const RestClient approver = Holder(cluster, "approver", "approve", "example.com/a");
  CHECK(approver.MergePatch(status, "{" + Issued(kCertificate) + "}").code == 403);
  CHECK(approver.MergePatch(status, "{status: {conditions: [{type: Failed, status: 'True'}]}}")
            .code == 403);
  CHECK(approver.MergePatch(status, "{metadata: {labels: {a: b}}}").code == 200);
  CHECK(Holder(cluster, "signer", "sign", "example.com/*")
            .MergePatch(status, "{" + Issued(kCertificate) + "}")
            .code == 200);
}

TEST_CASE("no one may ask for a client certificate in system:masters") {
  const Cluster cluster;
  const auto ask = [&](const std::string& signer, const std::string& pem) {
    return cluster.Post(kRequests + "?dryRun=All", Named(Spec(signer, pem))).code;
  };
  CHECK(ask(kClientSigner, kMaster) == 403);
  CHECK(ask(kClientSigner, kPlain + kMaster) == 403);
  CHECK(ask(kClientSigner, kPlain) == 201);
  CHECK(ask("example.com/a", kMaster) == 201);
  CHECK(
      cluster
          .Send("PATCH", kRequest + "?fieldManager=m",
                Yaml(Named("apiVersion: certificates.k8s.io/v1, kind: CertificateSigningRequest, " +
                           Spec(kClientSigner, kMaster))),
                "application/apply-patch+yaml")
          .code == 403);
}

TEST_CASE("each part of a signing request has one writer") {
  const Cluster cluster;
  const Value created = cluster.Create(
      kRequests,
      Named(Spec("example.com/a", kPlain, "usages: [any], username: other") + ", " + kApproved));
  CHECK(created["spec"]["username"] == "admin");
  CHECK(created["status"] == Yaml("{}"));
  for (const char* part : {"", "/status", "/approval"}) {
    CHECK(cluster.MergePatch(kRequest + part,
                             "{spec: {username: other, usages: [signing]}}")["spec"] ==
          created["spec"]);
  }
  CHECK(cluster.MergePatch(kRequest, "{" + kApproved + "}")["status"] == Yaml("{}"));
  CHECK(cluster.MergePatch(kRequest + "/approval", "{" + Issued(kCertificate) + "}")["status"] ==
        Yaml("{}"));
  CheckPatches(cluster, kRequest + "/status", {{kApproved, {"Forbidden status.conditions"}}});
  CheckPatches(
      cluster, kRequest + "/approval",
      {{"status: {conditions: [{type: Approved, status: 'False'}]}",
        {"NotSupported status.conditions[0].status"}},
       {kApproved, {}},
       {"status: {conditions: [{type: Denied, status: 'True'}]}", {"Forbidden status.conditions"}},
       {"status: {conditions: [{type: Approved, status: 'True'}, {type: Denied, status: "
        "'True'}]}",
        {"Invalid status.conditions"}}});
  CheckPatches(cluster, kRequest + "/status",
               {{"status: {conditions: [{type: Approved, status: 'False'}]}", {}},
                {Issued("text"), {"Invalid status.certificate"}},
                {Issued(kPlain), {"Invalid status.certificate"}},
                {Issued(kCertificate), {}},
                {Issued(kCertificate + kCertificate), {"Forbidden status.certificate"}}});
  CHECK(cluster.Get(kRequest)["status"]["conditions"].as_array().at(0)["status"] == "True");
  CHECK(cluster.TableRow(kRequests)["Condition"] == "Approved,Issued");
}

TEST_CASE("a signing request must be well-formed and signed with its own key") {
  const Cluster cluster;
  std::string forged = kPlain;
  forged[forged.size() - 50] ^= forged[forged.size() - 50] > '9' ? 0x20 : 1;
  CheckCreates(
      cluster, kRequests,
      {{"spec: {}", {"Invalid spec.request", "Required spec.signerName", "Required spec.usages"}},
       {Spec("example.com/a", forged), {"Invalid spec.request"}},
       {Spec("example.com/a", kCertificate), {"Invalid spec.request"}},
       {Spec("example/a"), {"Invalid spec.signerName"}},
       {Spec("kubernetes.io/legacy-unknown"), {"Invalid spec.signerName"}},
       {Spec("example.com/a", kPlain, "usages: [x, any, any], expirationSeconds: 599"),
        {"NotSupported spec.usages[0]", "Duplicate spec.usages[2]",
         "Invalid spec.expirationSeconds"}}});
}

TEST_CASE("each certificate plugin works alone on a server of one's own") {
  struct AllButSigners final : Authorizer {
    Decision Authorize(const Context& /*ctx*/, const User& /*user*/,
                       const Access& access) override {
      return {access.resource.resource == "signers" ? Decision::kDeny : Decision::kAllow};
    }
  };
  const auto codes_with = [](const Extension& plugin) {
    using certificates::v1::CertificateSigningRequest;
    const Extension approval = [](Assembly& assembly) {
      assembly.routes.push_back(
          {.resource = KindOf<CertificateSigningRequest>(),
           .subresource = "approval",
           .service = Ok(assembly.FindStore<CertificateSigningRequest>())->MakeSubresource({})});
      return absl::OkStatus();
    };
    ServerOptions options;
    options.api.authorizer = std::make_shared<AllButSigners>();
    options.resources = {Resource<CertificateSigningRequest>{.status_subresource = true}};
    options.extensions = {plugin, approval};
    const Server server = Ok(Server::Create(options));
    REQUIRE_OK(server.WaitUntilReady(TestContext()));
    const RestClient client(server.Connect());
    client.Create(kRequests, Named(Spec("example.com/a")));
    return std::vector{
        client.MergePatch(kRequest + "/approval", "{" + kApproved + "}").code,
        client.MergePatch(kRequest + "/status", "{" + Issued(kCertificate) + "}").code,
        client.Post(kRequests, "{metadata: {name: b}, " + Spec(kClientSigner, kMaster) + "}").code};
  };
  CHECK(codes_with(admission::CertificateApproval()) == std::vector{403, 200, 201});
  CHECK(codes_with(admission::CertificateSigning()) == std::vector{200, 403, 201});
  CHECK(codes_with(admission::CertificateSubjectRestriction()) == std::vector{200, 200, 403});
}

}  // namespace
}  // namespace keelson::test
