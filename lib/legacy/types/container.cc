// SPDX-License-Identifier: Apache-2.0
#include "keelson/api/core/v1/container.pb.h"
#include "keelson/legacy/flat.pb.h"
#include "keelson/legacy/v1beta3.pb.h"
#include "legacy/types/amounts.h"
#include "legacy/types/differences.h"

namespace keelson::legacy {
namespace {

using core::v1::Container;
using core::v1::EnvVar;
using core::v1::ResourceRequirements;
using core::v1::VolumeMount;

constexpr Spelling kPullPolicies[] = {
    {"PullAlways", "Always"}, {"PullNever", "Never"}, {"PullIfNotPresent", "IfNotPresent"}};

// The versions' defaults differ for an image with no tag or digest, so there the source's default
// is spelled out, and a manifest keeps its meaning.
template <typename From>
std::string PullPolicyOf(const From& container) {
  const std::string& image = container.image();
  const bool bare =
      !image.empty() && image.find_first_of(":@", image.rfind('/') + 1) == std::string::npos;
  if (!bare || !container.image_pull_policy().empty()) return container.image_pull_policy();
  return std::same_as<From, Container> ? "Always" : HistoricalPullPolicy(image);
}

void ContainerToV1(const flat::Container& from, Container& to, FlatVersion version) {
  to.set_image_pull_policy(SpellInV1(kPullPolicies, PullPolicyOf(from)));
  const auto limit = [&](const std::string& resource, std::int64_t units) {
    if (units == 0 || (units < 0 && version == FlatVersion::kV1beta1)) return;
    (*to.mutable_resources()->mutable_limits())[resource] = QuantityOfUnits(resource, units);
  };
  limit("cpu", from.cpu());
  limit("memory", from.memory());
}

void ContainerToFlat(const Container& from, flat::Container& to, const Site& /*site*/) {
  to.set_image_pull_policy(SpellFlat(kPullPolicies, PullPolicyOf(from)));
  to.set_cpu(UnitsOf(from.resources().limits(), "cpu"));
  to.set_memory(UnitsOf(from.resources().limits(), "memory"));
}

void AddRequirementDifferences(Differences& differences) {
  using Flat = flat::ResourceRequirements;
  differences.AddHook<Flat, ResourceRequirements>(
      {"limits", "requests"}, [](const Flat& from, ResourceRequirements& to, const Site& site) {
        AmountsToV1(from.limits(), *to.mutable_limits(), site.path() / "limits", site);
        AmountsToV1(from.requests(), *to.mutable_requests(), site.path() / "requests", site);
      });
  differences.AddHook<ResourceRequirements, Flat>(
      {"limits", "requests"}, [](const ResourceRequirements& from, Flat& to, const Site& site) {
        AmountsFromV1(from.limits(), *to.mutable_limits(), site.path() / "limits", site);
        AmountsFromV1(from.requests(), *to.mutable_requests(), site.path() / "requests", site);
      });
}

void AddOlderSpellings(Differences& differences) {
  differences.AddHook<flat::EnvVar, EnvVar>({"key"}, [](const auto& from, auto& to, const Site&) {
    if (from.name().empty()) to.set_name(from.key());
  });
  differences.AddHook<EnvVar, flat::EnvVar>(
      {}, [](const auto& from, auto& to, const Site&) { to.set_key(from.name()); });
  differences.AddHook<flat::VolumeMount, VolumeMount>({"path"},
                                                      [](const auto& from, auto& to, const Site&) {
                                                        if (from.mount_path().empty())
                                                          to.set_mount_path(from.path());
                                                      });
  differences.AddHook<VolumeMount, flat::VolumeMount>(
      {}, [](const auto& from, auto& to, const Site&) { to.set_path(from.mount_path()); });
}

}  // namespace

void AddContainerDifferences(Differences& differences, FlatVersion version) {
  const std::vector<Differences::Rename> security = {
      {"privileged", "security_context.privileged"},
      {"capabilities", "security_context.capabilities"}};
  differences.Add<common::ContainerState, core::v1::ContainerState>(
      {{"termination", "terminated"}});

  differences.Add<v1beta3::Container, Container>(security);
  const auto keep_pull_policy = [](const auto& from, auto& to, const Site&) {
    to.set_image_pull_policy(PullPolicyOf(from));
  };
  differences.AddHook<v1beta3::Container, Container>({}, keep_pull_policy);
  differences.AddHook<Container, v1beta3::Container>({}, keep_pull_policy);

  differences.Add<flat::Container, Container>(security);
  differences.Add<flat::Container, Container>({{"entrypoint", "command"}, {"command", "args"}});
  differences.AddHook<flat::Container, Container>(
      {"cpu", "memory"},
      [version](const auto& from, auto& to, const Site&) { ContainerToV1(from, to, version); });
  differences.AddHook<Container, flat::Container>({}, ContainerToFlat);
  AddRequirementDifferences(differences);
  if (version == FlatVersion::kV1beta1) AddOlderSpellings(differences);
}

}  // namespace keelson::legacy
