// SPDX-License-Identifier: Apache-2.0
#include "keelson/encryption/encryption.h"

#include "absl/strings/escaping.h"
#include "support/cluster.h"

namespace keelson::test {
namespace {

const std::string kSecrets = "/api/v1/namespaces/default/secrets";
const std::string kIdentity = "{identity: {}}";

std::string Provider(const std::string& algorithm, const std::string& name, char fill = 'k',
                     int size = 32) {
  return "{" + algorithm + ": {keys: [{name: " + name +
         ", secret: " + absl::Base64Escape(std::string(size, fill)) + "}]}}";
}

absl::StatusOr<Encryption> Configured(const std::string& entries) {
  return ParseEncryptionConfiguration(
      "{apiVersion: apiserver.config.k8s.io/v1, kind: EncryptionConfiguration, resources: [" +
      entries + "]}");
}

std::string Entry(const std::string& resources, const std::string& providers) {
  return "{resources: [" + resources + "], providers: [" + providers + "]}";
}

struct Vault {
  ControlPlaneOptions With(const std::string& providers,
                           const std::string& resources = "secrets") const {
    return {
        .server = {.storage = storage, .encryption = Ok(Configured(Entry(resources, providers)))}};
  }
  std::string Raw(const std::string& key) const {
    return Ok(storage->Get(TestContext(), "/registry/" + key))->value;
  }

  std::shared_ptr<Storage> storage = MakeMemoryStorage();
};

void AddSecret(const RestClient& api, const std::string& name) {
  api.Create(kSecrets, "{metadata: {name: " + name + "}, stringData: {password: hunter2}}");
}

TEST_CASE("each provider keeps a Secret unreadable in the storage, and whole through a restart") {
  const std::string algorithm = GENERATE("aescbc", "aesgcm", "secretbox");
  const int size = GENERATE(16, 24, 32);
  if (algorithm == "secretbox" && size != 32) return;
  const std::string provider = Provider(algorithm, "k1", 'k', size);
  if (MessageOf(Configured(Entry("secrets", provider))).ends_with("libsodium"))
    SKIP_TEST("no libsodium");
  const Vault vault;
  AddSecret(Cluster(vault.With(provider)), "s");

  CHECK(vault.Raw("secrets/default/s").starts_with("k8s:enc:" + algorithm + ":v1:k1:"));
  CHECK_THAT(vault.Raw("secrets/default/s"), !Contains("hunter2"));
  CHECK_FALSE(IsEncryptedAtRest(vault.Raw("namespaces/default")));
  CHECK(Cluster(vault.With(provider)).Get(kSecrets + "/s")["data"]["password"] == "aHVudGVyMg==");
}

TEST_CASE("an idle update moves an object to the first key, and a start moves the signing key") {
  const Vault vault;
  const std::string old_key = Provider("aescbc", "old", 'o');
  const std::string new_key = Provider("aesgcm", "new", 'n');
  std::string token;
  {
    const Cluster plain({.server = {.storage = vault.storage}});
    AddSecret(plain, "s");
    plain.Create("/api/v1/namespaces/default/serviceaccounts", "metadata: {name: a}");
    token = plain
                .Create("/api/v1/namespaces/default/serviceaccounts/a/token",
                        "spec: {}")["status"]["token"]
                .as_string();
  }
  for (const auto& [providers, prefix] :
       {std::pair{old_key + "," + kIdentity, "k8s:enc:aescbc:v1:old:"},
        {new_key + "," + old_key, "k8s:enc:aesgcm:v1:new:"}}) {
    const Cluster api(vault.With(providers));
    const Value read = api.Get(kSecrets + "/s").body;
    const Value rewritten = api.Put(kSecrets + "/s", read).body;

    CHECK(rewritten["metadata"]["resourceVersion"] != read["metadata"]["resourceVersion"]);
    CHECK(api.Put(kSecrets + "/s", rewritten).body == rewritten);
    CHECK(vault.Raw("secrets/default/s").starts_with(prefix));
    CHECK(vault.Raw("keelson/token-signing-key").starts_with(prefix));
  }
  const Cluster api(vault.With(new_key));
  CHECK(api.Create("/apis/authentication.k8s.io/v1/tokenreviews",
                   "spec: {token: " + token + "}")["status"]["authenticated"] == true);
}

TEST_CASE("a value that cannot be read fails only the requests that need it, and is named") {
  const Vault vault;
  AddSecret(Cluster({.server = {.storage = vault.storage}}), "plain");
  AddSecret(Cluster(vault.With(Provider("aesgcm", "lost"))), "lost");
  AddSecret(Cluster(vault.With(Provider("aescbc", "k", 'x'))), "changed");
  const ControlPlaneOptions options =
      vault.With(Provider("aesgcm", "k") + "," + Provider("aescbc", "k"));
  AddSecret(Cluster(options), "good");
  REQUIRE_OK(vault.storage->Put(TestContext(), "/registry/secrets/default/moved",
                                vault.Raw("secrets/default/good"), {}));
  const Cluster api(options);

  for (const auto& [name, why] :
       {std::pair<std::string, std::string>{"plain", "do not include identity"},
        {"lost", "with the key \"lost\", which its providers do not include"},
        {"changed", "does not open it"},
        {"moved", "does not open it"}}) {
    const Answer refusal = api.Get(kSecrets + "/" + name);
    CHECK(refusal.code == 500);
    CHECK_THAT(refusal["message"].as_string(),
               Contains("/registry/secrets/default/" + name) && Contains(why));
  }
  CHECK(api.Get(kSecrets + "/good").code == 200);
  CHECK(api.Get(kSecrets + "?fieldSelector=metadata.name=good").code == 200);
  CHECK(api.Get("/api/v1/namespaces/kube-system/secrets").code == 200);
  CHECK(api.Get("/readyz").code == 200);
  AddSecret(api, "more");
  api.Create("/api/v1/namespaces/default/configmaps", "metadata: {name: first}");
}

TEST_CASE("with a wildcard no object is stored in plain text, and the controllers still work") {
  const Vault vault;
  ControlPlaneOptions options = vault.With(Provider("aesgcm", "k"), "'*.*'");
  options.controllers = true;
  const Cluster api(options);
  api.Create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", R"({
    metadata: {name: dials.example.com},
    spec: {group: example.com, scope: Cluster, names: {plural: dials, kind: Dial}, versions: [
      {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}})");
  REQUIRE(api.Awaits("/apis/example.com/v1/dials", 200));
  api.Create("/apis/example.com/v1/dials",
             "{apiVersion: example.com/v1, kind: Dial, metadata: {name: d}}");
  api.Create("/api/v1/namespaces/default/services",
             "{metadata: {name: s}, spec: {type: NodePort, ports: [{port: 80}]}}");
  api.Create(
      kSecrets,
      "metadata: {name: s, ownerReferences: [{apiVersion: v1, kind: Pod, name: gone, uid: u}]}");

  REQUIRE(api.Awaits(kSecrets + "/s", 404));
  const Storage::Page all = Ok(vault.storage->Range(TestContext(), {}));
  CHECK(all.records.size() > 100);
  for (const RecordPtr& record : all.records) {
    INFO(record->key);
    // kube-apiserver reads the bitmap of ports only in plain text.
    CHECK(IsEncryptedAtRest(record->value) != record->key.starts_with("/registry/ranges/"));
  }
}

TEST_CASE("a resource's own entry comes before its group's, and that before the one for all") {
  const Encryption cipher_of = Ok(Configured(Entry("deployments.apps, events", kIdentity) + "," +
                                             Entry("'*.apps', '*.'", Provider("aescbc", "some")) +
                                             "," + Entry("'*.*'", Provider("aescbc", "all"))));
  const auto sealed = [&](const GroupResource& resource) {
    return Ok(cipher_of(resource)->Seal("k", "v"));
  };
  CHECK(sealed({"apps", "deployments"}) == "v");
  CHECK(sealed({"", "events"}) == "v");
  CHECK_THAT(sealed({"apps", "replicasets"}), Contains(":some:"));
  CHECK_THAT(sealed({"", "secrets"}), Contains(":some:"));
  CHECK_THAT(sealed({"batch", "jobs"}), Contains(":all:"));
  CHECK(Ok(Configured(Entry("secrets", kIdentity)))({"example.com", "secrets"}) == nullptr);
}

TEST_CASE("a value that is cut short anywhere does not open") {
  const std::string algorithm = GENERATE("aescbc", "aesgcm");
  const auto cipher = Ok(Configured(Entry("secrets", Provider(algorithm, "k"))))({"", "secrets"});
  const std::string sealed =
      Ok(cipher->Seal("key", "{\"password\": \"a long one, of several blocks\"}"));
  for (std::size_t size = 0; size < sealed.size(); ++size) {
    CHECK_FALSE(cipher->Open("key", sealed.substr(0, size)).ok());
  }
}

TEST_CASE(
    "a faulty configuration is refused, with the place of the fault and none of its secrets") {
  const std::string good = Provider("aescbc", "k");
  const std::pair<std::string, std::string> cases[] = {
      {"", "resources: there must be at least one"},
      {Entry("secrets", ""), "providers: there must be at least one"},
      {Entry("Secrets", good), "resources[0].resources[0]: must be a plural in lower case"},
      {Entry("'*'", good), "a wildcard must be"},
      {Entry("events.events.k8s.io", good), "stored as events"},
      {Entry("'*.'", good) + "," + Entry("secrets", good), "masked by an earlier wildcard"},
      {Entry("secrets", Provider("aescbc", "k", 'k', 31)),
       "secret: must be 16, 24 or 32 bytes, not 31"},
      {Entry("secrets", Provider("aescbc", "''")), "name: must be given"},
      {Entry("secrets", Provider("aesctr", "k")), "unknown field \"aesctr\""},
      {Entry("secrets", "{aescbc: {keys: [{name: k, secret: 'a2tr!'}]}}"), "must be base64"},
      {Entry("secrets", "{identity: {}, aescbc: {}}"), "just one provider"},
      {Entry("secrets", "{kms: {name: vault}}"), "kms: this provider is not supported"}};
  for (const auto& [entries, why] : cases) {
    CHECK_THAT(MessageOf(Configured(entries)), Contains(why) && !Contains("a2tr"));
  }
  CHECK_THAT(MessageOf(LoadEncryptionConfiguration("/absent.yaml")), Contains("/absent.yaml"));
}

}  // namespace
}  // namespace keelson::test
