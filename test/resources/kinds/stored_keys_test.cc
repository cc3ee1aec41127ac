// SPDX-License-Identifier: Apache-2.0
//
// Where each kind is stored, and in which earlier version it is read. Neither may ever change.
#include <map>
#include <string>

#include "keelson/api/core/v1/config.pb.h"
#include "keelson/client/discovery.h"
#include "keelson/rest/strategy.h"
#include "keelson/runtime/encoding.h"
#include "keelson/storage/memory.h"
#include "support/cluster.h"

namespace keelson::test {
namespace {

// Asks for an object of `kind` that is nothing but a value under `prefix`.
int CodeOfPlanted(const Cluster& cluster, Storage& storage, const Kind& kind,
                  const std::string& prefix, const std::string& value) {
  const std::string key = "/registry/" + prefix + (kind.namespaced ? "/default" : "") + "/pinned";
  const RecordPtr record = Ok(storage.Put(TestContext(), key, value, {}));
  const std::string group = kind.gvk.group.empty() ? "/api" : "/apis/" + kind.gvk.group;
  const std::string scope = kind.namespaced ? "/namespaces/default/" : "/";
  const int code =
      cluster.Get(group + "/" + kind.gvk.version + scope + kind.plural + "/pinned").code;
  storage.Delete(TestContext(), key, record->modified).IgnoreError();
  return code;
}

// A Kubernetes envelope around an empty message. Each length fits in one byte.
std::string EmptyProtobuf(const std::string& api_version, const std::string& kind) {
  const auto field = [](char tag, const std::string& bytes) {
    return std::string{tag, static_cast<char>(bytes.size())} + bytes;
  };
  return std::string("k8s\0", 4) + field(0x0a, field(0x0a, api_version) + field(0x12, kind)) +
         field(0x12, "");
}

TEST_CASE("every stored built-in kind has kube-apiserver's key, and is read in its last beta") {
  const std::map<std::string, std::string> prefixes = {
      {"apiservices", "apiregistration.k8s.io/apiservices"},
      {"customresourcedefinitions", "apiextensions.k8s.io/customresourcedefinitions"},
      {"endpoints", "services/endpoints"},
      {"ingresses", "ingress"},
      {"nodes", "minions"},
      {"replicationcontrollers", "controllers"},
      {"services", "services/specs"}};
  const std::map<std::string, std::string> betas = {
      {"cronjobs", "v1beta1"},
      {"csistoragecapacities", "v1beta1"},
      {"deviceclasses", "v1beta2"},
      {"flowschemas", "v1beta3"},
      {"ipaddresses", "v1beta1"},
      {"prioritylevelconfigurations", "v1beta3"},
      {"resourceclaims", "v1beta2"},
      {"resourceclaimtemplates", "v1beta2"},
      {"resourceslices", "v1beta2"},
      {"servicecidrs", "v1beta1"},
      {"validatingadmissionpolicies", "v1beta1"},
      {"validatingadmissionpolicybindings", "v1beta1"},
      {"volumeattributesclasses", "v1beta1"}};
  const auto storage = MakeMemoryStorage();
  Cluster cluster({.server = {.storage = storage}});
  const auto served = Ok(Discovery(Client(cluster.server().Connect())).Refresh(TestContext()));
  std::size_t betas_read = 0;
  for (const DiscoveredResource& resource : served) {
    if (std::ranges::count(resource.verbs, "watch") == 0) continue;
    const Kind& kind = resource.kind;
    INFO(kind.gvk.ToString());
    const std::string prefix =
        prefixes.contains(kind.plural) ? prefixes.at(kind.plural) : kind.plural;
    // Only a value that was found can fail to be read.
    CHECK(CodeOfPlanted(cluster, *storage, kind, prefix, "junk") == 500);
    if (!betas.contains(kind.plural)) continue;
    const std::string beta = kind.gvk.group + "/" + betas.at(kind.plural);
    CHECK(CodeOfPlanted(cluster, *storage, kind, prefix, EmptyProtobuf(beta, kind.gvk.kind)) ==
          200);
    ++betas_read;
  }
  CHECK(betas_read == betas.size());
}

TEST_CASE("the key of a kind that states none follows from its group and its format") {
  const auto prefix = [](const std::string& group, bool message, bool json) {
    const Kind kind{.gvk = {group, "v1", "Box"},
                    .plural = "boxes",
                    .prototype = message ? &core::v1::ConfigMap::default_instance() : nullptr};
    return rest::KeyPrefixOf(kind, {.json = json});
  };
  CHECK(prefix("", false, false) == "boxes");
  CHECK(prefix("example.com", true, false) == "example.com/boxes");
  for (const std::string group : {"shop", "shop.k8s.io"}) {
    CHECK(prefix(group, true, false) == "boxes");
    CHECK(prefix(group, true, true) == group + "/boxes");
    CHECK(prefix(group, false, false) == group + "/boxes");
  }
}

}  // namespace
}  // namespace keelson::test
