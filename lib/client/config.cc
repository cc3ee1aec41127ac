// SPDX-License-Identifier: Apache-2.0
#include "keelson/client/config.h"

#include <cstdlib>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "base/system/files.h"
#include "client/credentials.h"
#include "client/kubeconfig.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/base_url.h"
#include "keelson/meta/ip.h"

namespace keelson {
namespace {

std::string EnvironmentVariable(const ClientConfigOptions& options, const std::string& name) {
  if (options.environment.has_value()) {
    const auto found = options.environment->find(name);
    return found == options.environment->end() ? "" : found->second;
  }
  const char* const value = std::getenv(name.c_str());
  return value == nullptr ? "" : value;
}

std::string ProxyVariable(const ClientConfigOptions& options, const std::string& name) {
  const std::string value = EnvironmentVariable(options, name);
  return value.empty() ? EnvironmentVariable(options, absl::AsciiStrToLower(name)) : value;
}

// `rule` is "*", a network, an address or a domain; the last two may have a port.
bool NoProxyRuleCovers(std::string rule, const http::HostPort& server) {
  if (rule == "*") return true;
  const std::optional<IpAddress> address = IpAddress::Parse(server.host);
  if (const std::optional<IpNetwork> network = IpNetwork::Parse(rule)) {
    return address.has_value() && network->Contains(*address);
  }
  if (const absl::StatusOr<http::HostPort> exact = http::HostPort::Parse(rule); exact.ok()) {
    if (exact->port != server.port) return false;
    rule = exact->host;
  }
  if (address.has_value()) return IpAddress::Parse(rule) == address;
  if (rule.starts_with("*.")) rule.erase(0, 1);
  const std::string host = absl::AsciiStrToLower(server.host);
  return host == rule || host.ends_with(rule.starts_with('.') ? rule : "." + rule);
}

std::string ProxyFor(const std::string& url, const ClientConfigOptions& options) {
  const absl::StatusOr<http::BaseUrl> server = http::BaseUrl::Parse(url, "the server's URL");
  if (!server.ok()) return "";  // Connect will say what is wrong with it.
  const std::string proxy = ProxyVariable(options, server->tls ? "HTTPS_PROXY" : "HTTP_PROXY");
  if (proxy.empty()) return "";
  const std::string rules =
      "localhost,127.0.0.0/8,::1," + absl::AsciiStrToLower(ProxyVariable(options, "NO_PROXY"));
  for (const absl::string_view rule : absl::StrSplit(rules, ',', absl::SkipWhitespace())) {
    if (NoProxyRuleCovers(std::string(absl::StripAsciiWhitespace(rule)), server->address))
      return "";
  }
  return proxy.find("://") == std::string::npos ? "http://" + proxy : proxy;
}

}  // namespace

absl::StatusOr<ClientConfig> LoadKubeconfig(const std::string& path_list,
                                            const ClientConfigOptions& options) {
  KEELSON_ASSIGN_OR_RETURN(ClientConfig config, ReadKubeconfig(path_list, options.context));
  if (config.server.proxy_url.empty()) {
    config.server.proxy_url = ProxyFor(config.server.url, options);
  }
  return config;
}

absl::StatusOr<ClientConfig> LoadInClusterConfig(const ClientConfigOptions& options) {
  const std::string host = EnvironmentVariable(options, "KUBERNETES_SERVICE_HOST");
  const std::string port = EnvironmentVariable(options, "KUBERNETES_SERVICE_PORT");
  if (host.empty() || port.empty()) {
    return absl::NotFoundError(
        "this is not a pod: KUBERNETES_SERVICE_HOST or KUBERNETES_SERVICE_PORT is not set");
  }
  const std::string directory = options.service_account_directory + "/";
  const bool bare_ipv6 = host.find(':') != std::string::npos && !host.starts_with('[');
  ClientConfig config{.token_file = directory + "token"};
  config.server.url = Cat("https://", bare_ipv6 ? "[" + host + "]" : host, ":", port);
  config.server.proxy_url = ProxyFor(config.server.url, options);
  KEELSON_RETURN_IF_ERROR(ReadFile(config.token_file, kMaxCredentialBytes).status());
  config.authorities_file = directory + "ca.crt";
  KEELSON_ASSIGN_OR_RETURN(config.server.tls.authorities,
                           ReadFile(config.authorities_file, kMaxCredentialBytes));

  std::string name = EnvironmentVariable(options, "POD_NAMESPACE");
  if (name.empty()) name = ReadFile(directory + "namespace", kMaxCredentialBytes).value_or("");
  absl::StripAsciiWhitespace(&name);
  if (!name.empty()) config.default_namespace = std::move(name);
  return config;
}

absl::StatusOr<ClientConfig> FindClientConfig(const ClientConfigOptions& options) {
  std::string path_list = EnvironmentVariable(options, "KUBECONFIG");
  if (path_list.empty()) path_list = EnvironmentVariable(options, "HOME") + "/.kube/config";
  absl::StatusOr<ClientConfig> from_files = LoadKubeconfig(path_list, options);
  if (!absl::IsNotFound(from_files.status())) return from_files;
  absl::StatusOr<ClientConfig> from_pod = LoadInClusterConfig(options);
  if (!absl::IsNotFound(from_pod.status())) return from_pod;
  return absl::NotFoundError(Cat("cannot find a cluster: ", from_files.status().message(), ", and ",
                                 from_pod.status().message()));
}

}  // namespace keelson
