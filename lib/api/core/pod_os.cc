// SPDX-License-Identifier: Apache-2.0
//
// What depends on a pod's operating system.
#include <algorithm>

#include "absl/strings/ascii.h"
#include "api/core/pod_topics.h"
#include "re2/re2.h"

namespace keelson::rules {
namespace {

// A NetBIOS name or a DNS name.
bool IsWindowsDomain(const std::string& domain) {
  static const auto* const kDomain =
      new RE2(R"([^\\/:*?"<>|.][^\\/:*?"<>|]{0,14}|)"
              R"([a-zA-Z0-9](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?)"
              R"((?:\.[a-zA-Z0-9](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?)*)");
  return domain.size() < 256 && RE2::FullMatch(domain, *kDomain);
}

NameProblems CheckWindowsUser(std::string_view name) {
  NameProblems problems;
  if (std::ranges::any_of(name, absl::ascii_iscntrl))
    problems.Add("must hold no control character");
  if (const std::size_t slash = name.find('\\'); slash != std::string_view::npos) {
    if (!IsWindowsDomain(std::string(name.substr(0, slash)))) {
      problems.Add("must have a NetBIOS or DNS name as its domain");
    }
    name.remove_prefix(slash + 1);
  }
  if (name.size() > 104 || name.find_first_not_of(". ") == std::string_view::npos) {
    problems.Add("must name a user in up to 104 bytes, not all of them dots and spaces");
  }
  if (name.find_first_of(R"("/\:;|=,+*?<>@[])") != std::string_view::npos) {
    problems.Add(R"(must name a user without any of "/\:;|=,+*?<>@[])");
  }
  return problems;
}

// Either all of a pod's containers are processes of the host, or none.
void ValidateHostProcesses(const core::v1::PodSpec& spec, const Field& field) {
  const auto& pod = spec.security_context().windows_options();
  bool any = false;
  bool all = true;
  EachContainer(spec, field, [&](const auto& container, const Field& at) {
    const auto& own = container.security_context().windows_options();
    const bool on_host = own.has_host_process() ? own.host_process() : pod.host_process();
    if (pod.has_host_process() && on_host != pod.host_process()) {
      (at / "securityContext" / "windowsOptions" / "hostProcess")
          .Invalid(on_host, "must agree with the pod's hostProcess");
    }
    any = any || on_host;
    all = all && on_host;
  });
  if (any && !all) field.Invalid("", "if one container is a host process, all must be");
  if (any && !spec.host_network()) {
    (field / "hostNetwork").Invalid(false, "must be true for host processes");
  }
}

constexpr std::string_view kNotOnWindows = "a Windows pod cannot have this";

// What the contexts of a pod and of a container have in common.
template <typename Context>
void ForbidOtherSystem(const Context& context, bool windows, const Field& field) {
  if (!windows) {
    return ForbidSet(field, "a Linux pod cannot have this",
                     {{"windowsOptions", context.has_windows_options()}});
  }
  ForbidSet(field, kNotOnWindows,
            {{"appArmorProfile", context.has_app_armor_profile()},
             {"seLinuxOptions", context.has_se_linux_options()},
             {"seccompProfile", context.has_seccomp_profile()},
             {"runAsUser", context.has_run_as_user()},
             {"runAsGroup", context.has_run_as_group()}});
}

void ValidateWindowsPod(const core::v1::PodSpec& spec, const Field& field) {
  ForbidSet(field, kNotOnWindows,
            {{"hostUsers", spec.has_host_users()},
             {"hostPID", spec.host_pid()},
             {"hostIPC", spec.host_ipc()},
             {"shareProcessNamespace", spec.has_share_process_namespace()}});
  const core::v1::PodSecurityContext& pod = spec.security_context();
  ForbidSet(field / "securityContext", kNotOnWindows,
            {{"fsGroup", pod.has_fs_group()},
             {"fsGroupChangePolicy", pod.has_fs_group_change_policy()},
             {"sysctls", !pod.sysctls().empty()},
             {"supplementalGroups", !pod.supplemental_groups().empty()},
             {"supplementalGroupsPolicy", pod.has_supplemental_groups_policy()},
             {"seLinuxChangePolicy", pod.has_se_linux_change_policy()}});
  EachContainer(spec, field, [](const auto& container, const Field& at) {
    const core::v1::SecurityContext& own = container.security_context();
    ForbidSet(at / "securityContext", kNotOnWindows,
              {{"capabilities", own.has_capabilities()},
               {"readOnlyRootFilesystem", own.has_read_only_root_filesystem()},
               {"privileged", own.has_privileged()},
               {"allowPrivilegeEscalation", own.has_allow_privilege_escalation()},
               {"procMount", own.has_proc_mount()}});
  });
}

}  // namespace

void ValidateWindowsOptions(const core::v1::WindowsSecurityContextOptions& options,
                            const Field& field) {
  if (options.has_gmsa_credential_spec_name()) {
    (field / "gmsaCredentialSpecName").Name(options.gmsa_credential_spec_name(), CheckDnsSubdomain);
  }
  const std::string& credentials = options.gmsa_credential_spec();
  if (options.has_gmsa_credential_spec() && (credentials.empty() || credentials.size() > 65536)) {
    (field / "gmsaCredentialSpec").Invalid(credentials, "must be between 1 byte and 64 KiB");
  }
  if (options.has_run_as_user_name()) {
    (field / "runAsUserName").Name(options.run_as_user_name(), CheckWindowsUser);
  }
}

void ValidatePodOs(const core::v1::PodSpec& spec, const Field& field) {
  ValidateHostProcesses(spec, field);
  const std::string& os = spec.os().name();
  if (!spec.has_os() || !(field / "os" / "name").Present(os) ||
      !(field / "os").OneOf(os, {"linux", "windows"})) {
    return;
  }
  const bool windows = os == "windows";
  ForbidOtherSystem(spec.security_context(), windows, field / "securityContext");
  EachContainer(spec, field, [&](const auto& container, const Field& at) {
    ForbidOtherSystem(container.security_context(), windows, at / "securityContext");
  });
  if (windows) ValidateWindowsPod(spec, field);
}

}  // namespace keelson::rules
