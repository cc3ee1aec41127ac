// SPDX-License-Identifier: Apache-2.0
//
// The annotations that mean something on a pod, most of them forerunners of fields.
#include "absl/strings/numbers.h"
#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/rules/name_set.h"
#include "keelson/runtime/encoding.h"
#include "resources/core/pod/topics.h"
#include "resources/core/pod/volume_sources.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

constexpr std::string_view kLocalProfile = "localhost/";

void ValidateTolerationsText(const std::string& text, const Field& field) {
  const absl::StatusOr<Value> list = ParseJson(text);
  core::v1::PodSpec holder;
  const absl::Status status =
      list.ok() ? FromValue(Value::Map{{"tolerations", *list}}, holder) : list.status();
  if (!status.ok()) return field.Invalid(text, ToStd(status.message()));
  ValidateTolerations(holder.tolerations(), field);
}

void ValidateSeccompText(std::string_view text, const Field& field) {
  if (text.starts_with(kLocalProfile)) {
    ValidateDescendingPath(text.substr(kLocalProfile.size()), field);
  } else if (!IsAnyOf(text, {"runtime/default", "docker/default", "unconfined"})) {
    field.Invalid(text, "must be a valid seccomp profile");
  }
}

void ValidateAppArmorText(std::string_view text, const Field& field) {
  if (!text.starts_with(kLocalProfile) && !IsAnyOf(text, {"", "runtime/default", "unconfined"})) {
    field.Invalid(text, Cat("invalid AppArmor profile name: ", Quote(Abbreviate(text))));
  }
}

// For seccomp and AppArmor.
template <typename Profile>
void ValidateProfileAgrees(const Profile& profile, const StringMap& annotations,
                           const std::string& key, const Field& field) {
  const auto found = annotations.find(key);
  if (found == annotations.end()) return;
  const std::string_view text = found->second;
  const std::string& type = profile.type();
  const char* module = key.starts_with(kContainerAppArmorPrefix) ? "apparmor" : "seccomp";
  if ((type == "Unconfined" && text != "unconfined") ||
      (type == "RuntimeDefault" && !IsAnyOf(text, {"runtime/default", "docker/default"})) ||
      (type == "Localhost" && !text.starts_with(kLocalProfile))) {
    (field / "type").Forbidden(Cat(module, " type in annotation and field must match"));
  } else if (type == "Localhost" &&
             (!profile.has_localhost_profile() ||
              text.substr(kLocalProfile.size()) != profile.localhost_profile())) {
    (field / "localhostProfile")
        .Forbidden(Cat(module, " profile in annotation and field must match"));
  }
}

}  // namespace

bool IsDeletionCost(const std::string& text) {
  std::int32_t cost = 0;
  return text.find_first_not_of("-0123456789") == std::string::npos &&
         (text == "0" || !text.starts_with('0')) && absl::SimpleAtoi(text, &cost);
}

void ValidatePodAnnotations(const StringMap& annotations, const core::v1::PodSpec& spec,
                            const PodExcuses& excuses, const Field& field) {
  if (annotations.empty()) return;
  rules::NameSet containers;
  EachContainer(spec, field, [&](const auto& one, const Field&) { containers.Insert(one.name()); });
  for (const auto& [key, text] : annotations) {
    if (key == kMirrorPodAnnotation) {
      if (spec.node_name().empty()) {
        field.Key(key).Invalid(text, "must set spec.nodeName if mirror pod annotation is set");
      }
    } else if (key == "scheduler.alpha.kubernetes.io/tolerations") {
      if (!text.empty()) ValidateTolerationsText(text, field / key);
    } else if (key == kDeletionCostKey) {
      if (!excuses.deletion_cost && !IsDeletionCost(text)) {
        field.Key(key).Invalid(text, "must be a 32bit integer");
      }
    } else if (key == kPodSeccompKey || key.starts_with(kContainerSeccompPrefix)) {
      ValidateSeccompText(text, field / key);
    } else if (key.starts_with(kContainerAppArmorPrefix)) {
      const std::string name = key.substr(kContainerAppArmorPrefix.size());
      if (!containers.Contains(name)) field.Key(key).Invalid(name, "container not found");
      ValidateAppArmorText(text, field.Key(key));
    }
  }
}

void ValidateProfilesAgree(const core::v1::PodSpec& spec, const StringMap& annotations,
                           const Field& field) {
  if (annotations.empty()) return;
  const core::v1::PodSecurityContext& pod = spec.security_context();
  if (pod.has_seccomp_profile()) {
    ValidateProfileAgrees(pod.seccomp_profile(), annotations, std::string(kPodSeccompKey),
                          field / "securityContext" / "seccompProfile");
  }
  EachContainer(spec, field, [&](const auto& container, const Field& at) {
    const core::v1::SecurityContext& own = container.security_context();
    if (own.has_seccomp_profile()) {
      ValidateProfileAgrees(own.seccomp_profile(), annotations,
                            Cat(kContainerSeccompPrefix, container.name()),
                            at / "securityContext" / "seccompProfile");
    }
    if (spec.os().name() == "windows") return;
    if (own.has_app_armor_profile() || pod.has_app_armor_profile()) {
      ValidateProfileAgrees(
          own.has_app_armor_profile() ? own.app_armor_profile() : pod.app_armor_profile(),
          annotations, Cat(kContainerAppArmorPrefix, container.name()),
          at / "securityContext" / "appArmorProfile");
    }
  });
}

}  // namespace keelson::resources
