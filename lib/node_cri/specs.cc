// SPDX-License-Identifier: Apache-2.0
#include "node_cri/specs.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "node_cri/labels.h"

namespace keelson::cri {
namespace {

enum NamespaceScope { kPodScope = 0, kContainerScope = 1, kNodeScope = 2 };
enum PortProtocol { kUdp = 1, kSctp = 2 };  // TCP is the default.

// What Kubernetes keeps from a container that is not privileged. containerd hides nothing unasked.
constexpr std::array kMaskedPaths = {
    "/proc/acpi",        "/proc/asound",  "/proc/interrupts",
    "/proc/kcore",       "/proc/keys",    "/proc/latency_stats",
    "/proc/sched_debug", "/proc/scsi",    "/proc/timer_list",
    "/proc/timer_stats", "/sys/firmware", "/sys/devices/virtual/powercap"};
constexpr std::array kReadOnlyPaths = {"/proc/bus", "/proc/fs", "/proc/irq", "/proc/sys",
                                       "/proc/sysrq-trigger"};

template <typename Field, typename Range>
void Fill(Field* field, const Range& values) {
  field->Add(values.begin(), values.end());
}

Namespaces NamespacesOf(const node::SandboxConfig& sandbox) {
  Namespaces namespaces;
  namespaces.set_network(sandbox.host_network ? kNodeScope : kPodScope);
  namespaces.set_ipc(sandbox.host_ipc ? kNodeScope : kPodScope);
  namespaces.set_pid(sandbox.share_processes ? kPodScope : kContainerScope);
  if (sandbox.host_pid) namespaces.set_pid(kNodeScope);
  return namespaces;
}

Pairs PodLabels(const std::string& owner, const node::PodIdentity& pod) {
  Pairs labels;
  AddPair(labels, kOwnerLabel, owner);
  AddPair(labels, kNamespaceLabel, pod.namespace_);
  AddPair(labels, kPodLabel, pod.name);
  AddPair(labels, kUidLabel, pod.uid);
  return labels;
}

SandboxSpec::Port ToPort(const node::PortMapping& mapping) {
  SandboxSpec::Port port;
  if (mapping.protocol != "TCP") port.set_protocol(mapping.protocol == "UDP" ? kUdp : kSctp);
  port.set_container_port(mapping.container_port);
  port.set_host_port(mapping.host_port);
  port.set_host_ip(mapping.host_ip);
  return port;
}

ContainerSpec::Resources ToResources(const node::ContainerResources& wanted) {
  // More than any machine has, and little enough to multiply.
  constexpr std::int64_t kMaxMillis = 100'000'000;
  ContainerSpec::Resources resources;
  // A core is 1024 shares, and a quota is microseconds in each period. The bounds are the kernel's.
  resources.set_cpu_shares(std::clamp<std::int64_t>(
      std::min(wanted.cpu_request_millis, kMaxMillis) * 1024 / 1000, 2, 1 << 18));
  if (wanted.cpu_limit_millis > 0) {
    resources.set_cpu_period(100'000);
    resources.set_cpu_quota(std::clamp<std::int64_t>(wanted.cpu_limit_millis, 10, kMaxMillis) *
                            100);
  }
  resources.set_memory_limit(wanted.memory_limit_bytes);
  return resources;
}

ContainerSpec::Security ToSecurity(const node::ContainerSecurity& wanted) {
  ContainerSpec::Security security;
  if (wanted.user) security.mutable_user()->set_value(*wanted.user);
  if (wanted.group) security.mutable_group()->set_value(*wanted.group);
  security.set_user_name(wanted.user_name);
  Fill(security.mutable_supplemental_groups(), wanted.supplemental_groups);
  security.set_privileged(wanted.privileged);
  security.set_read_only_root(wanted.read_only_root);
  security.set_no_new_privileges(wanted.no_new_privileges);
  Fill(security.mutable_capabilities()->mutable_add(), wanted.add_capabilities);
  Fill(security.mutable_capabilities()->mutable_drop(), wanted.drop_capabilities);
  if (wanted.default_seccomp) security.mutable_seccomp();
  if (!wanted.privileged) {
    Fill(security.mutable_masked_paths(), kMaskedPaths);
    Fill(security.mutable_read_only_paths(), kReadOnlyPaths);
  }
  return security;
}

}  // namespace

std::string SliceOf(const std::string& cgroup) {
  if (cgroup.empty()) return "system.slice";
  if (cgroup.ends_with(".slice")) return cgroup;
  // In the name of a slice, a dash parts the levels. The root is a dash alone.
  const std::string name = absl::StrJoin(
      absl::StrSplit(absl::StrReplaceAll(cgroup, {{"-", "_"}}), '/', absl::SkipEmpty()), "-");
  return Cat(name.empty() ? "-" : name, ".slice");
}

SandboxSpec ToSpec(const node::CriRuntimeOptions& options, const node::SandboxConfig& sandbox) {
  SandboxSpec spec;
  SandboxName& name = *spec.mutable_name();
  name.set_space(sandbox.pod.namespace_);
  name.set_name(sandbox.pod.name);
  name.set_uid(sandbox.pod.uid);
  name.set_attempt(sandbox.attempt);
  *spec.mutable_labels() = PodLabels(options.owner, sandbox.pod);
  spec.set_hostname(sandbox.hostname);
  spec.set_log_directory(options.log_directory);
  Fill(spec.mutable_dns()->mutable_servers(), sandbox.dns.servers);
  Fill(spec.mutable_dns()->mutable_searches(), sandbox.dns.searches);
  Fill(spec.mutable_dns()->mutable_options(), sandbox.dns.options);
  for (const node::PortMapping& mapping : sandbox.ports) *spec.add_ports() = ToPort(mapping);
  spec.mutable_platform()->set_cgroup_parent(options.cgroup_parent);
  SandboxSpec::Security& security = *spec.mutable_platform()->mutable_security();
  *security.mutable_namespaces() = NamespacesOf(sandbox);
  security.set_privileged(sandbox.privileged);
  security.mutable_seccomp();
  return spec;
}

ContainerSpec ToSpec(const node::CriRuntimeOptions& options, const node::SandboxConfig& sandbox,
                     const node::ContainerConfig& container) {
  ContainerSpec spec;
  spec.mutable_name()->set_name(container.name);
  spec.mutable_name()->set_attempt(container.attempt);
  Pairs& labels = *spec.mutable_labels();
  labels = PodLabels(options.owner, sandbox.pod);
  AddPair(labels, kContainerLabel, container.name);
  AddPair(labels, kImageLabel, container.image);
  AddPair(labels, kImageIdLabel, container.image_id);
  spec.mutable_image()->set_id(container.image_id);
  Fill(spec.mutable_command(), container.command);
  Fill(spec.mutable_args(), container.args);
  spec.set_working_dir(container.working_dir);
  for (const auto& [name, value] : container.environment) {
    AddPair(*spec.mutable_environment(), name, value);
  }
  for (const node::Mount& wanted : container.mounts) {
    ContainerSpec::Mount& mount = *spec.add_mounts();
    mount.set_host_path(wanted.host_path);
    mount.set_container_path(wanted.container_path);
    mount.set_read_only(wanted.read_only);
  }
  if (!options.log_directory.empty()) {
    spec.set_log_file(Cat(sandbox.pod.uid, "_", container.name, "_", container.attempt, ".log"));
  }
  spec.set_input(container.input);
  spec.set_input_once(container.input_once);
  spec.set_terminal(container.terminal);
  ContainerSpec::Platform& platform = *spec.mutable_platform();
  *platform.mutable_resources() = ToResources(container.resources);
  *platform.mutable_security() = ToSecurity(container.security);
  *platform.mutable_security()->mutable_namespaces() = NamespacesOf(sandbox);
  return spec;
}

}  // namespace keelson::cri
