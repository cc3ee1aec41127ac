// SPDX-License-Identifier: Apache-2.0
//
// It only loads the file. Connect is never called, so no plugin runs and nothing is dialled.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <string_view>

#include "absl/strings/match.h"
#include "base/strings.h"
#include "fuzz/samples.h"
#include "keelson/base/json.h"
#include "keelson/base/yaml.h"
#include "keelson/client/config.h"
#include "keelson/http/base_url.h"
#include "support/temp_dir.h"

namespace keelson::fuzz {
namespace {

constexpr std::string_view kKubeconfigs[] = {
    R"(kind: Config
current-context: a
contexts: [{name: a, context: {cluster: c, user: u, namespace: shop}}]
clusters:
- name: c
  cluster: {server: "https://api.example:6443/x", certificate-authority: pem, tls-server-name: s}
users:
- name: u
  user: {client-certificate: pem, client-key-data: YQ==, token: t, tokenFile: pem,
         as: b, as-uid: "1", as-groups: [g], as-user-extra: {k: [v]}}
)",
    R"(current-context: a
contexts: [{name: a, context: {cluster: c, user: u}}]
clusters:
- name: c
  cluster:
    server: "[fd00::1]:443"
    insecure-skip-tls-verify: true
    proxy-url: http://me:p%40ss@proxy.example
    extensions: [{name: client.authentication.k8s.io/exec, extension: {a: 1}}]
users:
- name: u
  user:
    username: me
    password: p
    exec: {apiVersion: client.authentication.k8s.io/v1, command: ./none, args: [a],
           env: [{name: A, value: b}], interactiveMode: Never, provideClusterInfo: true}
)"};

// Whether `value` has text that, taken as a path, could lead out of the kubeconfig's directory.
// Only the keys listed here are trusted not to be opened.
bool MayLeadOutside(std::string_view key, const Value& value) {
  if (value.is_string()) {
    const bool never_opened = key == "server" || key == "proxy-url" || key == "apiVersion" ||
                              key == "name" || key == "command" || key.ends_with("-data");
    const std::string& text = value.as_string();
    return !never_opened && (absl::StrContains(text, '/') || absl::StrContains(text, ".."));
  }
  return std::ranges::any_of(value.as_array(),
                             [&](const Value& item) { return MayLeadOutside(key, item); }) ||
         std::ranges::any_of(value.as_map(), [](const Value::Map::Member& member) {
           return MayLeadOutside(member.first, member.second);
         });
}

absl::StatusOr<ClientConfig> LoadText(std::string_view text) {
  static const test::TempDir directory;
  static const bool has_pem = (std::ofstream(directory / "pem") << "text").good();
  // A new file each time: truncating one makes some file systems write it out.
  std::filesystem::remove(directory / "config");
  Require(has_pem && (std::ofstream(directory / "config") << text << std::flush).good(),
          "the temporary directory takes files");
  return LoadKubeconfig(directory / "config",
                        {.environment = std::map<std::string, std::string>{
                             {"HTTPS_PROXY", "proxy.example:3128"},
                             {"NO_PROXY", "*.example,192.0.2.0/24,[fd00::1]:443"}}});
}

std::string Summary(const ClientConfig& config) {
  return ToJson(Value::Array{config.server.url, config.server.proxy_url,
                             config.server.tls.authorities, config.default_namespace, config.token,
                             config.token_file, config.username, config.password,
                             config.impersonate.name, config.exec ? config.exec->command : ""});
}

void CheckKubeconfig(std::string_view input) {
  const absl::StatusOr<Value> tree = ParseYaml(input);
  if (tree.ok() && MayLeadOutside("", *tree)) return;
  const absl::StatusOr<ClientConfig> config = LoadText(input);
  if (Refused(config.status(), {Reason::kBadRequest, Reason::kNotFound})) return;

  RequireOk(tree.status(), "what loads is YAML");
  RequireSame(Summary(*config), Summary(Must(LoadText(ToJson(*tree)), "the JSON form loads")),
              "the JSON form means the same");
  Refused(http::BaseUrl::Parse(config->server.proxy_url, "the proxy").status());
  const absl::StatusOr<http::BaseUrl> server = http::BaseUrl::Parse(config->server.url, "the URL");
  if (Refused(server.status()) || server->tls) return;
  Require(config->token.empty() && config->token_file.empty() && config->password.empty() &&
              config->key_file.empty() && !config->exec,
          "a server without TLS gets no credentials");
}

Texts KubeconfigSeeds() {
  Texts seeds;
  for (const std::string_view text : kKubeconfigs) {
    Require(!MayLeadOutside("", SeedTree(text)), "a seed is not passed over");
    RequireOk(LoadText(text).status(), "a seed loads");
    seeds.insert(seeds.end(), {std::string(text), ToJson(SeedTree(text))});
  }
  Require(MayLeadOutside("", SeedTree("users: [{user: {client-key: ../pem}}]")),
          "a path out of the directory is passed over");
  return seeds;
}

}  // namespace

Target KubeconfigTarget() {
  return {"kubeconfig", CheckKubeconfig, KubeconfigSeeds,
          [] {
            return Texts{"certificate-authority-data",
                         "client-certificate-data",
                         "client-key",
                         "auth-provider",
                         "installHint",
                         "IfAvailable",
                         "pem",
                         "http://",
                         "HTTPS://",
                         "client.authentication.k8s.io/v1beta1",
                         "LS0tLS1",
                         "-----BEGIN",
                         "localhost",
                         "192.0.2.1",
                         "<<: ",
                         "&a ",
                         "*a"};
          },
          true};
}

}  // namespace keelson::fuzz
