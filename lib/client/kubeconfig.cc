// SPDX-License-Identifier: Apache-2.0
#include "client/kubeconfig.h"

#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "base/system/files.h"
#include "client/credentials.h"
#include "client/settings.h"
#include "keelson/base/status_macros.h"

namespace keelson {
namespace {

constexpr std::size_t kMaxKubeconfigBytes = 64 << 20;

// A cluster, a user or a context.
struct KubeconfigEntry {
  Value body;
  std::string file;
  std::filesystem::path directory;  // Absolute, since the working directory may change.

  std::string Resolve(const std::string& path) const {
    return path.empty() ? path : (directory / path).lexically_normal().string();
  }
};

absl::Status KubeconfigError(std::string_view file, std::string_view why) {
  return absl::InvalidArgumentError(Cat("kubeconfig ", Quote(file), ": ", why));
}

class MergedKubeconfig {
 public:
  using Reader = std::function<void(const KubeconfigEntry&, const Settings&)>;

  explicit MergedKubeconfig(std::string path_list) : path_list_(std::move(path_list)) {}

  absl::Status Load() {
    for (const absl::string_view part : absl::StrSplit(path_list_, ':', absl::SkipEmpty())) {
      const std::string file(part);
      const absl::StatusOr<std::string> text = ReadFile(file, kMaxKubeconfigBytes);
      if (absl::IsNotFound(text.status())) continue;
      const absl::Status added = text.ok() ? Add(file, *text) : text.status();
      if (!added.ok()) return KubeconfigError(file, ToStd(added.message()));
      found_file_ = true;
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> CurrentContext() const {
    if (!current_context_.empty()) return current_context_;
    return absl::NotFoundError(Cat("kubeconfig ", Quote(path_list_),
                                   found_file_ ? " sets no current-context" : " does not exist"));
  }

  // Shows an entry to `read`, and returns the first fault that this meets.
  absl::Status Read(const std::string& kind, const std::string& name, const Reader& read) const {
    const auto found = entries_.find({kind, name});
    if (found == entries_.end()) {
      return KubeconfigError(path_list_, Cat("there is no ", kind, " named ", Quote(name)));
    }
    const KubeconfigEntry& entry = found->second;
    absl::Status status;
    read(entry, Settings(entry.body, status));
    if (status.ok()) return status;
    return KubeconfigError(entry.file, Cat(kind, " ", Quote(name), ": ", status.message()));
  }

 private:
  absl::Status Add(const std::string& file, std::string_view text) {
    KEELSON_ASSIGN_OR_RETURN(const Value document, ParseSecretDocument(text));
    absl::Status status;
    const Settings top(document, status);
    if (!top.Text("kind").empty() && top.Text("kind") != "Config") {
      top.Refuse("kind", "must be Config");
    }
    if (current_context_.empty()) current_context_ = top.Text("current-context");
    std::error_code error;
    const std::filesystem::path directory = std::filesystem::absolute(file, error).parent_path();
    if (error) return absl::ErrnoToStatus(error.value(), "cannot find the working directory");
    for (const std::string kind : {"cluster", "user", "context"}) {
      std::set<std::string> names;
      for (const Settings& item : top.Sections(kind + "s")) {
        const std::string& name = item.Text("name");
        if (!names.insert(name).second) item.Refuse("name", Cat("repeats ", Quote(name)));
        entries_.try_emplace({kind, name}, KubeconfigEntry{item.Any(kind), file, directory});
      }
    }
    return status;
  }

  const std::string path_list_;
  bool found_file_ = false;
  std::string current_context_;
  std::map<std::pair<std::string, std::string>, KubeconfigEntry> entries_;  // By kind and name.
};

// The PEM text that KEY names as a file, or that KEY-data holds.
std::string ReadPem(const KubeconfigEntry& entry, const Settings& settings, std::string_view key) {
  const std::string data_key = Cat(key, "-data");
  const std::string& path = settings.Text(key);
  std::string data = settings.Text(data_key);
  std::string pem;
  if (path.empty()) {
    std::erase_if(data, absl::ascii_isspace);
    if (!absl::Base64Unescape(data, &pem)) settings.Refuse(data_key, "is not base64");
  } else if (!data.empty()) {
    settings.Refuse(key, Cat("and ", data_key, " cannot both be set"));
  } else if (path.starts_with("LS0tLS1") || absl::StrContains(path, "-----BEGIN")) {
    // The error for a missing file would repeat the key that was pasted here.
    settings.Refuse(key, Cat("must name a file: put PEM text in ", data_key, ", as base64"));
  } else if (auto contents = ReadFile(entry.Resolve(path), kMaxCredentialBytes); !contents.ok()) {
    settings.Refuse(key, Cat("is of no use: ", contents.status().message()));
  } else {
    pem = *std::move(contents);
    if (pem.empty()) settings.Refuse(key, "names an empty file");
  }
  return pem;
}

// Returns what the cluster has to tell an exec plugin.
Value ReadCluster(const KubeconfigEntry& entry, const Settings& cluster,
                  http::SocketTransportOptions& server) {
  server.url = cluster.Text("server");
  if (server.url.empty()) cluster.Refuse("server", "is required");
  server.proxy_url = cluster.Text("proxy-url");
  server.tls = {.authorities = ReadPem(entry, cluster, "certificate-authority"),
                .insecure_skip_verify = cluster.Flag("insecure-skip-tls-verify"),
                .server_name = cluster.Text("tls-server-name")};
  if (server.tls.insecure_skip_verify && !server.tls.authorities.empty()) {
    cluster.Refuse("insecure-skip-tls-verify", "cannot be combined with a certificate-authority");
  }
  if (!absl::StrContains(server.url, "://")) {
    const bool tls = server.tls.insecure_skip_verify || !server.tls.authorities.empty();
    server.url.insert(0, tls ? "https://" : "http://");
  }
  for (const Settings& extension : cluster.Sections("extensions")) {
    if (extension.Text("name") == "client.authentication.k8s.io/exec") {
      return extension.Any("extension");
    }
  }
  return {};
}

ExecPlugin ReadExec(const KubeconfigEntry& entry, const Settings& exec) {
  ExecPlugin plugin{.command = exec.Text("command"),
                    .args = exec.Texts("args"),
                    .api_version = exec.Text("apiVersion"),
                    .install_hint = exec.Text("installHint"),
                    .provide_cluster_info = exec.Flag("provideClusterInfo")};
  if (plugin.command.empty()) exec.Refuse("command", "is required");
  if (absl::StrContains(plugin.command, '/')) plugin.command = entry.Resolve(plugin.command);
  for (const Settings& variable : exec.Sections("env")) {
    if (variable.Text("name").empty()) variable.Refuse("name", "is required");
    plugin.env[variable.Text("name")] = variable.Text("value");
  }
  const bool beta = plugin.api_version == "client.authentication.k8s.io/v1beta1";
  if (!beta && plugin.api_version != "client.authentication.k8s.io/v1") {
    exec.Refuse("apiVersion", "must be client.authentication.k8s.io/v1 or v1beta1");
  }
  const std::string& mode = exec.Text("interactiveMode");
  if (mode != "Never" && mode != "IfAvailable" && !(beta && mode.empty())) {
    exec.Refuse("interactiveMode", "must be Never or IfAvailable: a plugin gets no terminal");
  }
  return plugin;
}

User ReadImpersonation(const Settings& user) {
  User other{
      .name = user.Text("as"), .uid = user.Text("as-uid"), .groups = user.Texts("as-groups")};
  const Settings extra = user.Section("as-user-extra");
  for (const auto& member : extra.members()) other.extra[member.first] = extra.Texts(member.first);
  if (other.name.empty() && other != User{}) {
    user.Refuse("as", "is required with as-uid, as-groups or as-user-extra");
  }
  return other;
}

void ReadClientCertificate(const KubeconfigEntry& entry, const Settings& user,
                           ClientConfig& config) {
  http::Credentials credentials{.certificate = ReadPem(entry, user, "client-certificate")};
  if (credentials.certificate.empty()) return;
  credentials.key = ReadPem(entry, user, "client-key");
  if (credentials.key.empty()) user.Refuse("client-key", "is required with a client-certificate");
  config.server.tls.credentials = std::move(credentials);
  config.certificate_file = entry.Resolve(user.Text("client-certificate"));
  config.key_file = entry.Resolve(user.Text("client-key"));
}

void ReadUserCredentials(const KubeconfigEntry& entry, const Settings& user, ClientConfig& config) {
  if (user.Has("auth-provider")) {
    user.Refuse("auth-provider", "is not supported: use the provider's exec plugin");
  }
  ReadClientCertificate(entry, user, config);
  config.token = std::string(absl::StripAsciiWhitespace(user.Text("token")));
  config.token_file = entry.Resolve(user.Text("tokenFile"));
  config.username = user.Text("username");
  config.password = user.Text("password");
  if (!config.token.empty() && !config.username.empty()) {
    user.Refuse("token", "and username cannot both be set");
  }
  if (user.Has("exec")) config.exec = ReadExec(entry, user.Section("exec"));
}

}  // namespace

absl::StatusOr<ClientConfig> ReadKubeconfig(const std::string& path_list,
                                            const std::string& context) {
  MergedKubeconfig merged(path_list);
  KEELSON_RETURN_IF_ERROR(merged.Load());
  std::string context_name = context;
  if (context_name.empty()) {
    KEELSON_ASSIGN_OR_RETURN(context_name, merged.CurrentContext());
  }

  ClientConfig config;
  std::string cluster_name;
  std::string user_name;
  Value for_plugin;
  const auto read_context = [&](const KubeconfigEntry& /*entry*/, const Settings& chosen) {
    cluster_name = chosen.Text("cluster");
    user_name = chosen.Text("user");
    if (!chosen.Text("namespace").empty()) config.default_namespace = chosen.Text("namespace");
  };
  const auto read_cluster = [&](const KubeconfigEntry& entry, const Settings& cluster) {
    for_plugin = ReadCluster(entry, cluster, config.server);
    config.disable_compression = cluster.Flag("disable-compression");
    config.authorities_file = entry.Resolve(cluster.Text("certificate-authority"));
  };
  const auto read_user = [&](const KubeconfigEntry& entry, const Settings& user) {
    config.impersonate = ReadImpersonation(user);
    if (absl::StartsWithIgnoreCase(config.server.url, "https://")) {
      ReadUserCredentials(entry, user, config);
    }
  };
  KEELSON_RETURN_IF_ERROR(merged.Read("context", context_name, read_context));
  KEELSON_RETURN_IF_ERROR(merged.Read("cluster", cluster_name, read_cluster));
  if (!user_name.empty()) KEELSON_RETURN_IF_ERROR(merged.Read("user", user_name, read_user));
  if (config.exec.has_value()) config.exec->cluster_config = std::move(for_plugin);
  return config;
}

}  // namespace keelson
