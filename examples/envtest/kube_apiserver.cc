// SPDX-License-Identifier: Apache-2.0
//
// Stands in for kube-apiserver under a test harness: its flags in, the library's options out.
#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "callers.h"
#include "etcd_prefix.h"
#include "flags.h"
#include "keelson/base/program.h"
#include "keelson/base/status_macros.h"
#include "keelson/base/version.h"
#include "keelson/controlplane/control_plane.h"
#include "keelson/node/simulated.h"
#include "other_flags.h"
#include "port.h"
#include "storage.h"

namespace envtest {
namespace {

using namespace keelson;

constexpr char kHelp[] = R"(Stands in for kube-apiserver 1.34 in tests, with keelson.

These flags mean what they do there:
  --bind-address --secure-port --cert-dir --tls-cert-file --tls-private-key-file
  --client-ca-file --token-auth-file --authorization-mode --api-audiences
  --service-account-issuer --service-account-key-file --service-account-signing-key-file
  --service-account-jwks-uri --service-cluster-ip-range --service-node-port-range
  --enable-admission-plugins --disable-admission-plugins --admission-control
  --etcd-servers --etcd-prefix --etcd-cafile --etcd-certfile --etcd-keyfile
  --proxy-client-cert-file --proxy-client-key-file --requestheader-*
  --kubelet-client-certificate --kubelet-client-key --kubelet-certificate-authority
  --kubelet-preferred-address-types
  --request-timeout --min-request-timeout --v --version

Any other is ignored if it cannot matter to a test, and refused if it could.

With KEELSON_NODES=N in the environment, it also runs the built-in controllers, and N
simulated nodes.
)";

absl::StatusOr<int> ReadNumber(const std::string& name, const std::string& text) {
  if (int number = 0; absl::SimpleAtoi(text, &number) && number >= 0) return number;
  return absl::InvalidArgumentError(name + " must be a whole number, not \"" + text + "\"");
}

absl::StatusOr<admission::DefaultPluginOptions> TakePlugins(Flags& flags) {
  if (flags.Has("admission-control")) {
    if (flags.Has("enable-admission-plugins") || flags.Has("disable-admission-plugins")) {
      return absl::InvalidArgumentError(
          "--admission-control excludes --enable-admission-plugins and "
          "--disable-admission-plugins");
    }
    return admission::DefaultPluginOptions{.enabled = flags.TakeList("admission-control"),
                                           .only_enabled = true};
  }
  admission::DefaultPluginOptions plugins{.disabled = flags.TakeList("disable-admission-plugins"),
                                          .enabled = flags.TakeList("enable-admission-plugins")};
  if (std::ranges::count(plugins.disabled, "ServiceAccount") == 0) {
    plugins.enabled.emplace_back("ServiceAccount");
  }
  return plugins;
}

absl::StatusOr<NodeClientOptions> TakeNodeClient(Flags& flags) {
  NodeClientOptions options;
  if (auto types = flags.TakeList("kubelet-preferred-address-types"); !types.empty()) {
    options.address_types = std::move(types);
  }
  KEELSON_ASSIGN_OR_RETURN(options.authorities, flags.TakeFile("kubelet-certificate-authority"));
  http::Credentials own;
  KEELSON_ASSIGN_OR_RETURN(own.certificate, flags.TakeFile("kubelet-client-certificate"));
  KEELSON_ASSIGN_OR_RETURN(own.key, flags.TakeFile("kubelet-client-key"));
  if (!own.certificate.empty() || !own.key.empty()) options.credentials = own;
  return options;
}

absl::StatusOr<BuiltinResourceOptions> TakeResources(Flags& flags) {
  BuiltinResourceOptions builtin{
      .service_cluster_ip_range =
          flags.TakeLast("service-cluster-ip-range").value_or("10.0.0.0/24"),
      .allow_loopback_external_names = true};
  if (builtin.service_cluster_ip_range.find(',') != std::string::npos) {
    return Unsupported("service-cluster-ip-range with two ranges");
  }
  if (const auto ports = flags.TakeLast("service-node-port-range")) {
    builtin.service_node_port_range = *ports;
  }
  KEELSON_ASSIGN_OR_RETURN(builtin.admission, TakePlugins(flags));
  KEELSON_ASSIGN_OR_RETURN(builtin.tokens, TakeServiceAccountTokens(flags));
  KEELSON_ASSIGN_OR_RETURN(builtin.node_client, TakeNodeClient(flags));
  return builtin;
}

absl::StatusOr<ApiServerOptions> TakeApi(Flags& flags) {
  ApiServerOptions api;
  KEELSON_ASSIGN_OR_RETURN(const int level, ReadNumber("--v", flags.TakeLast("v").value_or("0")));
  api.logger = Logger::ToStderr(level >= 3   ? LogLevel::kDebug
                                : level >= 1 ? LogLevel::kInfo
                                             : LogLevel::kWarning);
  if (const auto text = flags.TakeLast("request-timeout");
      text && !absl::ParseDuration(*text, &api.limits.request_timeout)) {
    return absl::InvalidArgumentError("--request-timeout must be a duration, not " + *text);
  }
  if (const auto text = flags.TakeLast("min-request-timeout")) {
    KEELSON_ASSIGN_OR_RETURN(const int seconds, ReadNumber("--min-request-timeout", *text));
    api.limits.watch_timeout = absl::Seconds(seconds);
  }
  KEELSON_RETURN_IF_ERROR(TakeAccess(flags, api));
  return api;
}

absl::StatusOr<EtcdStorageOptions> TakeEtcd(Flags& flags, const Logger& logger) {
  EtcdStorageOptions etcd{.endpoints = flags.TakeList("etcd-servers"), .logger = logger};
  KEELSON_ASSIGN_OR_RETURN(etcd.tls.authorities, flags.TakeFile("etcd-cafile"));
  KEELSON_ASSIGN_OR_RETURN(etcd.tls.certificate, flags.TakeFile("etcd-certfile"));
  KEELSON_ASSIGN_OR_RETURN(etcd.tls.key, flags.TakeFile("etcd-keyfile"));
  return etcd;
}

absl::Status AddCluster(ControlPlaneOptions& options) {
  const char* const text = std::getenv("KEELSON_NODES");
  if (text == nullptr || *text == '\0') return absl::OkStatus();
  KEELSON_ASSIGN_OR_RETURN(const int count, ReadNumber("KEELSON_NODES", text));
  options.controllers = true;
  KEELSON_ASSIGN_OR_RETURN(options.nodes, node::SimulatedNodes(count));
  return absl::OkStatus();
}

absl::Status Run(const Context& ctx, std::span<char* const> arguments) {
  KEELSON_ASSIGN_OR_RETURN(Flags flags, Flags::Parse(arguments));
  if (flags.Has("version") || flags.Has("help") || flags.Has("h")) {
    std::cout << (flags.Has("version") ? "Kubernetes " + std::string(kKubernetesVersion) + "\n"
                                       : kHelp);
    return absl::OkStatus();
  }
  ControlPlaneOptions options;
  KEELSON_ASSIGN_OR_RETURN(options.builtin, TakeResources(flags));
  KEELSON_ASSIGN_OR_RETURN(options.server.api, TakeApi(flags));
  options.server.key_prefix = CleanEtcdPrefix(flags.TakeLast("etcd-prefix").value_or("/registry"));
  KEELSON_ASSIGN_OR_RETURN(const auto etcd, TakeEtcd(flags, options.server.api.logger));
  KEELSON_ASSIGN_OR_RETURN(ServeOptions serve, TakePort(flags));
  KEELSON_ASSIGN_OR_RETURN(options.builtin.aggregation, TakeAggregation(flags, serve));
  KEELSON_RETURN_IF_ERROR(CheckFeatureGates(flags));
  KEELSON_RETURN_IF_ERROR(CheckRuntimeConfig(flags));
  KEELSON_RETURN_IF_ERROR(CheckRest(flags));
  KEELSON_RETURN_IF_ERROR(AddCluster(options));

  KEELSON_ASSIGN_OR_RETURN(options.server.storage, OpenStorage(ctx, etcd));
  KEELSON_ASSIGN_OR_RETURN(Server server, CreateControlPlane(std::move(options)));
  KEELSON_RETURN_IF_ERROR(server.Serve(ctx, serve));
  return server.Stop();
}

}  // namespace
}  // namespace envtest

int main(int argc, char** argv) {
  return keelson::RunProgram(
      [&](const keelson::Context& ctx) { return envtest::Run(ctx, {argv + 1, argv + argc}); });
}
