// SPDX-License-Identifier: Apache-2.0
//
// What depends on a pod's operating system.
#include <algorithm>

#include "absl/strings/ascii.h"
#include "base/strings.h"
#include "keelson/rules/choice.h"
#include "re2/re2.h"
#include "resources/core/pod/topics.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

// A NetBIOS name or a DNS name.
bool IsWindowsDomain(const std::string& domain) {
  static const auto* const kDomain =
      new RE2(R"([^\\/:*?"<>|.][^\\/:*?"<>|]{0,14}|)"
              R"([a-zA-Z0-9](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?)"
              R"((?:\.[a-zA-Z0-9](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?)*)");
  return RE2::FullMatch(domain, *kDomain);
}

NameProblems CheckWindowsUser(std::string_view name) {
  NameProblems problems;
  const auto check = [&problems](bool broken, std::string_view problem) {
    if (broken) problems.Add(problem);
  };
  check(name.empty(), "runAsUserName cannot be an empty string");
  check(std::ranges::any_of(name, absl::ascii_iscntrl),
        "runAsUserName cannot contain control characters");
  check(std::ranges::count(name, '\\') > 1, "runAsUserName cannot contain more than one backslash");
  if (!problems.empty()) return problems;
  if (const std::size_t slash = name.find('\\'); slash != std::string_view::npos) {
    check(slash >= 256, "runAsUserName's Domain length must be under 256 characters");
    check(!IsWindowsDomain(std::string(name.substr(0, slash))),
          "runAsUserName's Domain doesn't match the NetBios nor the DNS format");
    name.remove_prefix(slash + 1);
  }
  check(name.empty(), "runAsUserName's User cannot be empty");
  check(name.size() > 104, "runAsUserName's User length must not be longer than 104 characters");
  check(!name.empty() && name.find_first_not_of(". ") == std::string_view::npos,
        "runAsUserName's User cannot contain only periods or spaces");
  check(name.find_first_of(R"("/\:;|=,+*?<>@[])") != std::string_view::npos,
        R"(runAsUserName's User cannot contain the following characters: "/\:;|=,+*?<>@[])");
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
          .Invalid(on_host,
                   Cat("pod hostProcess value must be identical if both are specified, was ",
                       on_host ? "false" : "true"));
    }
    any = any || on_host;
    all = all && on_host;
  });
  if (any && !all) {
    field.Invalid("",
                  "If pod contains any hostProcess containers then all containers must be "
                  "HostProcess containers");
  }
  if (any && !spec.host_network()) {
    (field / "hostNetwork")
        .Invalid(false, "hostNetwork must be true if pod contains any hostProcess containers");
  }
}

constexpr std::string_view kNotOnWindows = "cannot be set for a windows pod";

// What the contexts of a pod and of a container have in common.
template <typename Context>
void ForbidOtherSystem(const Context& context, bool windows, const Field& field) {
  if (!windows) {
    return rules::ForbidSet(field, "windows options cannot be set for a linux pod",
                            {{"windowsOptions", context.has_windows_options()}});
  }
  rules::ForbidSet(field, kNotOnWindows,
                   {{"appArmorProfile", context.has_app_armor_profile()},
                    {"seLinuxOptions", context.has_se_linux_options()},
                    {"seccompProfile", context.has_seccomp_profile()},
                    {"runAsUser", context.has_run_as_user()},
                    {"runAsGroup", context.has_run_as_group()}});
}

void ValidateWindowsPod(const core::v1::PodSpec& spec, const Field& field) {
  rules::ForbidSet(field, kNotOnWindows,
                   {{"hostUsers", spec.has_host_users()},
                    {"hostPID", spec.host_pid()},
                    {"hostIPC", spec.host_ipc()},
                    {"shareProcessNamespace", spec.has_share_process_namespace()}});
  const core::v1::PodSecurityContext& pod = spec.security_context();
  rules::ForbidSet(
      field / "securityContext", kNotOnWindows,
      {{"fsGroup", pod.has_fs_group()},
       {"fsGroupChangePolicy", pod.has_fs_group_change_policy()},
       {"sysctls", !pod.sysctls().empty()},
       {"supplementalGroups",
        !pod.supplemental_groups().empty() ||
            WasGivenEmpty(pod, core::v1::PodSecurityContext::kSupplementalGroupsFieldNumber)},
       {"supplementalGroupsPolicy", pod.has_supplemental_groups_policy()},
       {"seLinuxChangePolicy", pod.has_se_linux_change_policy()}});
  EachContainer(spec, field, [](const auto& container, const Field& at) {
    const core::v1::SecurityContext& own = container.security_context();
    rules::ForbidSet(at / "securityContext", kNotOnWindows,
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
    (field / "gmsaCredentialSpec")
        .Invalid(credentials, credentials.empty() ? "gmsaCredentialSpec cannot be an empty string"
                                                  : "gmsaCredentialSpec size must be under 64 KiB");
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

}  // namespace keelson::resources
