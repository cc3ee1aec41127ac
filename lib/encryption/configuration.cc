// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "base/config_node.h"
#include "base/status_code.h"
#include "base/system/files.h"
#include "encryption/key_chain.h"
#include "keelson/base/status_macros.h"
#include "keelson/encryption/encryption.h"

namespace keelson {
namespace encryption {
namespace {

constexpr std::size_t kMaxConfigurationBytes = 1 << 20;

// By resource, where either part may be "*".
using Chains = std::map<GroupResource, std::shared_ptr<KeyChain>>;

std::string ReadSecret(const ConfigNode& node, const Algorithm& algorithm) {
  std::string secret;
  if (!absl::Base64Unescape(node.Text(), &secret)) node.Refuse("must be base64");
  if (secret.size() != 32 &&
      !(algorithm.takes_short_keys && (secret.size() == 16 || secret.size() == 24))) {
    node.Refuse(Cat("must be ", algorithm.takes_short_keys ? "16, 24 or " : "", "32 bytes, not ",
                    secret.size()));
  }
  return secret;
}

void AddProvider(const ConfigNode& provider, KeyChain& chain) {
  const std::vector<std::string> names =
      provider.Keys({"aescbc", "aesgcm", "secretbox", "identity", "kms"});
  if (names.size() != 1) return provider.Refuse("must have just one provider");
  const ConfigNode settings = provider[names.front()];
  if (settings.absent()) return settings.Refuse("must be an object, such as {}");
  if (names.front() == "identity") {
    settings.Keys({});
    return chain.Add(nullptr, "", "");
  }
  const Algorithm* const algorithm = FindAlgorithm(names.front());
  if (algorithm == nullptr) return settings.Refuse("this provider is not supported");
  if (algorithm->seal == nullptr) return settings.Refuse("keelson was built without libsodium");
  settings.Keys({"keys"});
  const std::vector<ConfigNode> keys = settings["keys"].Items();
  if (keys.empty()) settings["keys"].Refuse("there must be at least one");
  for (const ConfigNode& key : keys) {
    key.Keys({"name", "secret"});
    if (key["name"].Text().empty()) key["name"].Refuse("must be given");
    chain.Add(algorithm, key["name"].Text(), ReadSecret(key["secret"], *algorithm));
  }
}

// A name that matched nothing would leave its objects in plain text.
GroupResource ReadResourceName(const ConfigNode& node) {
  const std::string text = node.Text();
  const std::size_t dot = std::min(text.find('.'), text.size());
  GroupResource name{text.substr(std::min(dot + 1, text.size())), text.substr(0, dot)};
  const auto is_foreign = [](unsigned char c) {
    return !absl::ascii_islower(c) && !absl::ascii_isdigit(c) && c != '-' && c != '.' && c != '*';
  };
  if (name.resource.empty() || std::ranges::any_of(text, is_foreign)) {
    node.Refuse("must be a plural in lower case and then any group, as in deployments.apps");
  } else if (text == "*" || (name.group == "*" && name.resource != "*")) {
    node.Refuse("a wildcard must be *.* for everything, *. for the core group, or *.GROUP");
  } else if (name.group == "events.k8s.io") {
    node.Refuse("these are stored as events, so name that");
  } else if (name.group == "extensions") {
    node.Refuse("this group has been removed");
  }
  return name;
}

void AddEntry(const ConfigNode& entry, Chains& chains) {
  entry.Keys({"resources", "providers"});
  for (const char* list : {"resources", "providers"}) {
    if (entry[list].Items().empty()) entry[list].Refuse("there must be at least one");
  }
  std::set<GroupResource> named;
  for (const ConfigNode& item : entry["resources"].Items()) {
    const GroupResource name = ReadResourceName(item);
    if (!named.insert(name).second) item.Refuse("is named twice");
    if (chains.contains({"*", "*"}) || chains.contains({name.group, "*"})) {
      item.Refuse("is masked by an earlier wildcard");
    }
    std::shared_ptr<KeyChain>& chain = chains[name];
    if (chain == nullptr) chain = std::make_shared<KeyChain>();
    for (const ConfigNode& provider : entry["providers"].Items()) AddProvider(provider, *chain);
  }
}

std::shared_ptr<const Cipher> FindChain(const Chains& chains, const GroupResource& resource) {
  for (const GroupResource& name : {resource, {resource.group, "*"}, {"*", "*"}}) {
    if (const auto found = chains.find(name); found != chains.end()) return found->second;
  }
  return nullptr;
}

}  // namespace
}  // namespace encryption

absl::StatusOr<Encryption> ParseEncryptionConfiguration(std::string_view text) {
  KEELSON_ASSIGN_OR_RETURN(const Value document, ConfigNode::Parse(text));
  absl::Status fault;
  const ConfigNode root(document, fault);
  root["kind"].OneOf({"EncryptionConfiguration"});
  root["apiVersion"].OneOf({"apiserver.config.k8s.io/v1"});
  root.Keys({"apiVersion", "kind", "resources"});
  encryption::Chains chains;
  for (const ConfigNode& entry : root["resources"].Items()) encryption::AddEntry(entry, chains);
  if (chains.empty()) root["resources"].Refuse("there must be at least one");
  KEELSON_RETURN_IF_ERROR(fault);
  return [all = std::move(chains)](const GroupResource& resource) {
    return encryption::FindChain(all, resource);
  };
}

absl::StatusOr<Encryption> LoadEncryptionConfiguration(const std::string& path) {
  if (path.empty()) return Encryption();
  KEELSON_ASSIGN_OR_RETURN(const std::string text,
                           ReadFile(path, encryption::kMaxConfigurationBytes));
  absl::StatusOr<Encryption> read = ParseEncryptionConfiguration(text);
  KEELSON_RETURN_IF_ERROR(
      Explained(Cat("the encryption configuration ", Quote(path)), read.status()));
  return read;
}

}  // namespace keelson
