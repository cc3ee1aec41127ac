// SPDX-License-Identifier: Apache-2.0
#include "node/pods/configs.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "base/strings.h"
#include "base/system/files.h"
#include "keelson/base/status_macros.h"
#include "keelson/client/api.h"
#include "keelson/meta/amounts.h"
#include "keelson/meta/quantity.h"
#include "keelson/service/environment.h"
#include "node/host_ports.h"

namespace keelson::node {
namespace {

constexpr std::size_t kMaxHostname = 63;

std::string HostnameOf(const Pod& pod) {
  if (!pod.spec().hostname().empty()) return pod.spec().hostname();
  const std::string name = pod.metadata().name().substr(0, kMaxHostname);
  return name.substr(0, name.find_last_not_of("-.") + 1);
}

std::vector<std::string> CapabilityNames(
    const google::protobuf::RepeatedPtrField<std::string>& given) {
  std::vector<std::string> names;
  for (const std::string& name : given) {
    names.emplace_back(absl::StripPrefix(absl::AsciiStrToUpper(name), "CAP_"));
  }
  return names;
}

absl::Status CheckNotRoot(const ContainerSecurity& security, const Image& image) {
  if (!security.user && !image.user && !image.user_name.empty()) {
    return absl::FailedPreconditionError(Cat("runAsNonRoot is set, and the image's user ",
                                             Quote(image.user_name),
                                             " is not a number, so it may be root; set runAsUser"));
  }
  if (security.user.value_or(image.user.value_or(0)) != 0) return absl::OkStatus();
  return absl::FailedPreconditionError("runAsNonRoot is set, and the container would run as root");
}

// The container's own settings beat the pod's.
absl::StatusOr<ContainerSecurity> SecurityOf(const core::v1::PodSecurityContext& pod,
                                             const core::v1::SecurityContext& own,
                                             const Image& image) {
  const auto& seccomp = own.has_seccomp_profile() ? own.seccomp_profile() : pod.seccomp_profile();
  ContainerSecurity security{
      .supplemental_groups = {pod.supplemental_groups().begin(), pod.supplemental_groups().end()},
      .privileged = own.privileged(),
      .read_only_root = own.read_only_root_filesystem(),
      .no_new_privileges =
          own.has_allow_privilege_escalation() && !own.allow_privilege_escalation(),
      .add_capabilities = CapabilityNames(own.capabilities().add()),
      .drop_capabilities = CapabilityNames(own.capabilities().drop()),
      .default_seccomp = seccomp.type() == "RuntimeDefault"};
  if (pod.has_run_as_user()) security.user = pod.run_as_user();
  if (own.has_run_as_user()) security.user = own.run_as_user();
  if (pod.has_run_as_group()) security.group = pod.run_as_group();
  if (own.has_run_as_group()) security.group = own.run_as_group();
  if (own.has_run_as_non_root() ? own.run_as_non_root() : pod.run_as_non_root()) {
    KEELSON_RETURN_IF_ERROR(CheckNotRoot(security, image));
  }
  if (security.group && !security.user) {
    if (image.user || image.user_name.empty()) {
      security.user = image.user.value_or(0);
    } else {
      security.user_name = image.user_name;
    }
  }
  return security;
}

absl::StatusOr<ResolvedContainer> Resolve(const Pass& pass, const Container& container) {
  const Cluster& cluster = pass.machine.cluster();
  const std::string& home = pass.pod.metadata().namespace_();
  EnvironmentSources sources{
      .config_map =
          [&](const std::string& name) {
            return Api<core::v1::ConfigMap>(cluster.client, home).Get(pass.ctx, name);
          },
      .secret =
          [&](const std::string& name) {
            return Api<core::v1::Secret>(cluster.client, home).Get(pass.ctx, name);
          },
      .allocatable = pass.machine.capacity()};
  KEELSON_ASSIGN_OR_RETURN(sources.services, cluster.services.List(home));
  if (auto api = cluster.services.Get({"default", "kubernetes"}); api.ok() && home != "default") {
    sources.services.push_back(*std::move(api));
  }
  return ResolveContainer(pass.pod, container, sources);
}

absl::StatusOr<DnsConfig> ReadResolvConf(const std::string& path) {
  KEELSON_ASSIGN_OR_RETURN(const std::string text, ReadFile(path, 1 << 20));
  absl::StatusOr<DnsConfig> config = ParseResolvConf(text);
  if (config.ok()) return config;
  return absl::InvalidArgumentError(Cat(Quote(path), ", ", config.status().message()));
}

}  // namespace

absl::StatusOr<PodDnsResult> DnsOf(const Pass& pass) {
  const NodeOptions& node = pass.machine.options();
  if (pass.info.simulated || node.resolv_conf.empty()) {
    return PodDns(pass.pod, node.dns, LoopbackDns({node.ip}));
  }
  KEELSON_ASSIGN_OR_RETURN(const DnsConfig host, ReadResolvConf(node.resolv_conf));
  return PodDns(pass.pod, node.dns, host);
}

SandboxConfig SandboxConfigOf(const Pod& pod, std::uint32_t attempt, const DnsConfig& dns) {
  const PodSpec& spec = pod.spec();
  const auto is_privileged = [](const Container& container) {
    return container.security_context().privileged();
  };
  SandboxConfig config{
      .pod = {pod.metadata().namespace_(), pod.metadata().name(), pod.metadata().uid()},
      .attempt = attempt,
      .dns = dns,
      .host_network = spec.host_network(),
      .host_pid = spec.host_pid(),
      .host_ipc = spec.host_ipc(),
      .share_processes = spec.share_process_namespace(),
      .privileged = std::ranges::any_of(spec.containers(), is_privileged) ||
                    std::ranges::any_of(spec.init_containers(), is_privileged)};
  if (!spec.host_network()) {
    config.hostname = HostnameOf(pod);
    config.ports = PortMappingsOf(spec);
  }
  return config;
}

absl::StatusOr<ContainerConfig> ContainerConfigOf(const Pass& pass, const ContainerView& view,
                                                  const Image& image, const PodVolumes& volumes) {
  const Container& container = *view.spec;
  KEELSON_ASSIGN_OR_RETURN(ResolvedContainer resolved, Resolve(pass, container));
  const core::v1::ResourceRequirements& resources = container.resources();
  ContainerConfig config{
      .name = container.name(),
      .attempt = view.last ? view.last->attempt + 1 : 0,
      .image = container.image(),
      .image_id = image.id,
      .command = std::move(resolved.command),
      .args = std::move(resolved.args),
      .working_dir = container.working_dir(),
      .resources = {.cpu_request_millis = AmountIn(resources.requests(), "cpu").MilliValue(),
                    .cpu_limit_millis = AmountIn(resources.limits(), "cpu").MilliValue(),
                    .memory_limit_bytes = AmountIn(resources.limits(), "memory").Value()},
      .input = container.stdin(),
      .input_once = container.stdin_once(),
      .terminal = container.tty()};
  KEELSON_ASSIGN_OR_RETURN(config.mounts, volumes.MountsOf(pass, container, resolved.environment));
  for (EnvironmentVariable& variable : resolved.environment) {
    config.environment.emplace_back(std::move(variable.name), std::move(variable.value));
  }
  KEELSON_ASSIGN_OR_RETURN(config.security, SecurityOf(pass.pod.spec().security_context(),
                                                       container.security_context(), image));
  return config;
}

}  // namespace keelson::node
