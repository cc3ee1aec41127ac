// SPDX-License-Identifier: Apache-2.0
//
// What the files that make up the rules of a pod's spec ask of each other.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <string_view>

#include "keelson/rules/choice.h"
#include "keelson/rules/name_set.h"
#include "keelson/runtime/given_empty.h"
#include "resources/core/pod/excuses.h"
#include "resources/core/pod/spec.h"
#include "resources/vocabulary.h"

namespace keelson::resources {

inline constexpr std::string_view kPodSeccompKey = "seccomp.security.alpha.kubernetes.io/pod";
inline constexpr std::string_view kContainerSeccompPrefix =
    "container.seccomp.security.alpha.kubernetes.io/";
inline constexpr std::string_view kContainerAppArmorPrefix =
    "container.apparmor.security.beta.kubernetes.io/";
inline constexpr char kMirrorPodAnnotation[] = "kubernetes.io/config.mirror";
inline constexpr char kDeletionCostKey[] = "controller.kubernetes.io/pod-deletion-cost";
inline constexpr std::string_view kRequiredTerms = "requiredDuringSchedulingIgnoredDuringExecution";
inline constexpr std::string_view kPreferredTerms =
    "preferredDuringSchedulingIgnoredDuringExecution";

// Calls `visit(container, field)` for the init, the regular and the ephemeral containers. The last
// are of another type with the same fields. `field` is the spec.
template <typename Visit>
void EachContainer(const core::v1::PodSpec& spec, const Field& field, const Visit& visit) {
  (field / "initContainers").Each(spec.init_containers(), visit);
  (field / "containers").Each(spec.containers(), visit);
  (field / "ephemeralContainers")
      .Each(spec.ephemeral_containers(), [&](const auto& container, const Field& at) {
        visit(container.ephemeral_container_common(), at);
      });
}

template <typename Test>
bool AnyContainer(const core::v1::PodSpec& spec, const Test& test) {
  return std::ranges::any_of(spec.init_containers(), test) ||
         std::ranges::any_of(spec.containers(), test) ||
         std::ranges::any_of(spec.ephemeral_containers(), test,
                             &core::v1::EphemeralContainer::ephemeral_container_common);
}

using runtime::WasGivenEmpty;

// `name` is that of some huge pages.
bool IsWholePages(std::string_view name, const Quantity& amount);
bool IsDeletionCost(const std::string& text);
// "hostNetwork" or "hostIPC", if that makes the sysctl one of the host's; or else empty.
std::string_view HostSettingOf(std::string sysctl, const core::v1::PodSpec& spec);

// The names of the volumes that are valid, and of those among them that stand for a claim.
struct PodVolumes {
  rules::NameSet all;
  rules::NameSet claims;
};
// `pod_name` is empty for a template.
PodVolumes ValidatePodVolumes(const List<core::v1::Volume>& volumes, std::string_view pod_name,
                              const PodExcuses& excuses, const Field& field);

// How a container is told a fact about its pod.
enum class Exposure { kVariable, kFile };
void ValidateFieldRef(const core::v1::ObjectFieldSelector& selector, Exposure exposure,
                      const Field& field);
void ValidateResourceRef(const core::v1::ResourceFieldSelector& selector, Exposure exposure,
                         const Field& field);

// A pod's claims, and what a container is told that uses another.
class PodClaims {
 public:
  explicit PodClaims(const core::v1::PodSpec& spec);
  void ValidateHas(const std::string& name, const Field& field) const;

 private:
  rules::NameSet names_;
  std::string listed_;
};
void ValidateContainerResources(const core::v1::ResourceRequirements& resources,
                                const PodClaims& pod_claims, const PodExcuses& excuses,
                                const Field& field);
void ValidateWindowsOptions(const core::v1::WindowsSecurityContextOptions& options,
                            const Field& field);
void ValidatePodAnnotations(const StringMap& annotations, const core::v1::PodSpec& spec,
                            const PodExcuses& excuses, const Field& field);
void ValidateUnpadded(std::string_view text, std::string_view detail, const Field& field);

// Parts that only a pod with a feature that is off by default has.
void ValidateImageVolume(const core::v1::ImageVolumeSource& source, const Field& field);
void ValidateTrustBundle(const core::v1::ClusterTrustBundleProjection& bundle, const Field& field);
void ValidateVariableFile(const core::v1::FileKeySelector& selector, const Field& field);

// In these, `field` is the container.
void ValidateEnvironment(const core::v1::Container& container, const Field& field);
void ValidateMounts(const core::v1::Container& container, const PodVolumes& volumes,
                    const Field& field);
void ValidateProbesAndHooks(const core::v1::Container& container, std::int64_t grace_seconds,
                            const Field& field);

// In these, `field` is the spec.
void ValidatePodContainers(const core::v1::PodSpec& spec, const PodVolumes& volumes,
                           const PodExcuses& excuses, const Field& field);
void ValidateGatedFields(const core::v1::PodSpec& spec, const Field& field);
void ValidatePodDns(const core::v1::PodSpec& spec, const Field& field);
void ValidatePodOs(const core::v1::PodSpec& spec, const Field& field);
void ValidatePodResources(const core::v1::PodSpec& spec, const PodExcuses& excuses,
                          const Field& field);
void ValidatePodSecurity(const core::v1::PodSpec& spec, const PodExcuses& excuses,
                         const Field& field);
void ValidatePodScheduling(const core::v1::PodSpec& spec, const PodExcuses& excuses,
                           const Field& field);

// Warnings are gathered as errors are, for the paths and the limit on their number.
void Caution(const Field& field, std::string_view text);
void WarnOfFractionalBytes(const QuantityMap& amounts, const Field& field);
void WarnOfVolume(const core::v1::Volume& volume, const Field& field);

}  // namespace keelson::resources
