// SPDX-License-Identifier: Apache-2.0
//
// Security contexts, and the namespaces that a pod shares with its host.
#include <limits>

#include "base/strings.h"
#include "keelson/rules/choice.h"
#include "keelson/rules/name_set.h"
#include "re2/re2.h"
#include "resources/core/pod/topics.h"
#include "resources/core/pod/volume_sources.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

void ValidateUnixId(std::int64_t id, const Field& field) {
  field.Between(id, 0, std::numeric_limits<std::int32_t>::max());
}

// How messages name a kind of profile.
struct ProfileWords {
  std::string_view member;
  std::string_view module;
};

// For seccomp and AppArmor. Returns whether there is a localhostProfile to look at.
template <typename Profile>
bool ValidateProfileType(const Profile& profile, const ProfileWords& words, const Field& field) {
  if (profile.type().empty()) {
    (field / "type").Required(Cat("type is required when ", words.member, " is set"));
  } else {
    (field / "type").OneOf(profile.type(), {"Localhost", "RuntimeDefault", "Unconfined"});
  }
  const bool local = profile.type() == "Localhost";
  if (local && !profile.has_localhost_profile()) {
    (field / "localhostProfile")
        .Required(Cat("must be set when ", words.module, " type is Localhost"));
  }
  return local && profile.has_localhost_profile();
}

void ValidateSeccomp(const core::v1::SeccompProfile& profile, const Field& field) {
  const Field path = field / "localhostProfile";
  if (ValidateProfileType(profile, {"seccompProfile", "seccomp"}, field)) {
    ValidateDescendingPath(profile.localhost_profile(), path);
  } else if (profile.has_localhost_profile()) {
    path.Invalid(profile, "can only be set when seccomp type is Localhost");
  }
}

void ValidateAppArmor(const core::v1::AppArmorProfile& profile, const Field& field) {
  const Field at = field / "localhostProfile";
  const std::string& name = profile.localhost_profile();
  if (ValidateProfileType(profile, {"appArmorProfile", "AppArmor"}, field)) {
    at.Present(name, "must be set when AppArmor type is Localhost");
    ValidateUnpadded(name, "must not be padded with whitespace", at);
    at.MaxLength(name, 4095);
  } else if (profile.has_localhost_profile() &&
             IsAnyOf(profile.type(), {"RuntimeDefault", "Unconfined"})) {
    at.Invalid(name, "can only be set when AppArmor type is Localhost");
  }
}

// What the contexts of a pod and of a container have in common.
template <typename Context>
void ValidateCommonSecurity(const Context& context, const Field& field) {
  if (context.has_run_as_user()) ValidateUnixId(context.run_as_user(), field / "runAsUser");
  if (context.has_run_as_group()) ValidateUnixId(context.run_as_group(), field / "runAsGroup");
  if (context.has_seccomp_profile()) {
    ValidateSeccomp(context.seccomp_profile(), field / "seccompProfile");
  }
  if (context.has_app_armor_profile()) {
    ValidateAppArmor(context.app_armor_profile(), field / "appArmorProfile");
  }
  if (context.has_windows_options()) {
    ValidateWindowsOptions(context.windows_options(), field / "windowsOptions");
  }
}

void ValidateContainerSecurity(const core::v1::SecurityContext& context, bool host_users,
                               const Field& field) {
  ValidateCommonSecurity(context, field);
  if (context.has_proc_mount()) {
    (field / "procMount").OneOf(context.proc_mount(), {"Default", "Unmasked"});
    if (host_users && context.proc_mount() == "Unmasked") {
      (field / "procMount")
          .Invalid(context.proc_mount(), "`hostUsers` must be false to use `Unmasked`");
    }
  }
  if (!context.has_allow_privilege_escalation() || context.allow_privilege_escalation()) return;
  constexpr std::string_view kContradiction = "cannot set `allowPrivilegeEscalation` to false and ";
  if (context.privileged()) field.Invalid(context, Cat(kContradiction, "`privileged` to true"));
  if (Contains(context.capabilities().add(), "CAP_SYS_ADMIN")) {
    field.Invalid(context, Cat(kContradiction, "`capabilities.Add` CAP_SYS_ADMIN"));
  }
}

constexpr char kSysctlPattern[] =
    R"(^([a-z0-9]([-_a-z0-9]*[a-z0-9])?[\./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?$)";

bool IsSysctlName(const std::string& name) {
  static const auto* const kName = new RE2(kSysctlPattern);
  return name.size() <= 253 && RE2::FullMatch(name, *kName);
}

void ValidateSysctls(const core::v1::PodSpec& spec, bool of_host_too, const Field& field) {
  rules::NameSet names;
  field.Each(spec.security_context().sysctls(), [&](const auto& sysctl, const Field& item) {
    const Field at = item / "name";
    const std::string& name = sysctl.name();
    if (!at.Present(name)) return;
    if (!IsSysctlName(name)) {
      at.Invalid(name, Cat("must have at most 253 characters and match regex ", kSysctlPattern));
    } else if (!names.Insert(name)) {
      at.Duplicate(name);
    }
    if (const std::string_view shared = HostSettingOf(name, spec);
        !shared.empty() && !of_host_too) {
      at.Invalid(name, Cat("may not be specified when '", shared, "' is true"));
    }
  });
}

void ValidatePodContext(const core::v1::PodSpec& spec, const PodExcuses& excuses,
                        const Field& field) {
  const core::v1::PodSecurityContext& context = spec.security_context();
  ValidateCommonSecurity(context, field);
  ValidateUnixId(context.fs_group(), field / "fsGroup");
  for (int i = 0; i < context.supplemental_groups_size(); ++i) {
    ValidateUnixId(context.supplemental_groups(i), field / "supplementalGroups" / i);
  }
  ValidateSysctls(spec, excuses.host_sysctls, field / "sysctls");
  if (context.has_fs_group_change_policy()) {
    (field / "fsGroupChangePolicy")
        .OneOf(context.fs_group_change_policy(), {"Always", "OnRootMismatch"});
  }
  if (context.has_supplemental_groups_policy()) {
    (field / "supplementalGroupsPolicy")
        .OneOf(context.supplemental_groups_policy(), {"Merge", "Strict"});
  }
  if (!context.has_se_linux_change_policy()) return;
  const Field relabel = field / "seLinuxChangePolicy";
  if (excuses.relabel_by_mount) {
    relabel.OneOf(context.se_linux_change_policy(), {"MountOption", "Recursive"});
  } else {
    relabel.OneOf(context.se_linux_change_policy(), {"Recursive"});
  }
}

}  // namespace

std::string_view HostSettingOf(std::string sysctl, const core::v1::PodSpec& spec) {
  if (sysctl.find('/') < sysctl.find('.')) {
    for (char& c : sysctl) c = c == '/' ? '.' : (c == '.' ? '/' : c);
  }
  if (sysctl.starts_with("net.")) return spec.host_network() ? "hostNetwork" : "";
  const bool ipc = sysctl.starts_with("fs.mqueue.") ||
                   IsAnyOf(sysctl, {"kernel.sem", "kernel.shm", "kernel.shmall", "kernel.shmmax",
                                    "kernel.shmmni", "kernel.shm_rmid_forced", "kernel.msg",
                                    "kernel.msgmax", "kernel.msgmnb", "kernel.msgmni"});
  return ipc && spec.host_ipc() ? "hostIPC" : "";
}

void ValidatePodSecurity(const core::v1::PodSpec& spec, const PodExcuses& excuses,
                         const Field& field) {
  ValidatePodContext(spec, excuses, field / "securityContext");
  if (spec.share_process_namespace() && spec.host_pid()) {
    (field / "securityContext" / "shareProcessNamespace")
        .Invalid(true, "ShareProcessNamespace and HostPID cannot both be enabled");
  }
  constexpr std::string_view kNeedsHostUsers = "when `hostUsers` is false";
  const bool host_users = !spec.has_host_users() || spec.host_users();
  if (!host_users) {
    rules::ForbidSet(field, kNeedsHostUsers,
                     {{"hostNetwork", spec.host_network()},
                      {"HostPID", spec.host_pid()},
                      {"HostIPC", spec.host_ipc()}});
  }
  EachContainer(spec, field, [&](const auto& container, const Field& at) {
    if (container.has_security_context()) {
      ValidateContainerSecurity(container.security_context(), host_users, at / "securityContext");
    }
    if (!host_users && !excuses.namespaced_devices && !container.volume_devices().empty()) {
      (at / "volumeDevices").Forbidden(kNeedsHostUsers);
    }
  });
}

}  // namespace keelson::resources
