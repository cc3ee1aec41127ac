// SPDX-License-Identifier: Apache-2.0
//
// What is allowed in a pod's spec but is deprecated, or unlikely to do what its author meant.
#include <algorithm>
#include <cstring>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "api/core/node_labels.h"
#include "api/core/pod_topics.h"
#include "keelson/meta/ip.h"

namespace keelson::rules {
namespace {

// Warnings are gathered as errors are, for the paths and the limit on their number.
void Caution(const Field& field, std::string_view text) {
  field.errors().Add({FieldError::Type::kInvalid, field.path().ToString(), std::string(text)});
}

void WarnOfNodeLabel(std::string_view label, const Field& field) {
  if (const std::string warning = NodeLabelWarning(label); !warning.empty())
    Caution(field, warning);
}

void WarnOfNodeTerm(const core::v1::NodeSelectorTerm& term, const Field& field) {
  (field / "matchExpressions")
      .Each(term.match_expressions(), [](const auto& test, const Field& at) {
        WarnOfNodeLabel(test.key(), at / "key");
        (at / "values").Each(test.values(), [](const std::string& value, const Field& item) {
          if (!CheckLabelValue(value).empty()) Caution(item, "no label can have this value");
        });
      });
}

template <typename Term>
void WarnOfNoSelector(const Term& term, const Field& field) {
  if (!term.has_label_selector()) Caution(field / "labelSelector", "is unset, so no pod matches");
}

template <typename Affinity>
void WarnOfPodAffinity(const Affinity& affinity, const Field& field) {
  (field / kRequiredTerms)
      .Each(affinity.required_during_scheduling_ignored_during_execution(),
            WarnOfNoSelector<core::v1::PodAffinityTerm>);
  (field / kPreferredTerms)
      .Each(affinity.preferred_during_scheduling_ignored_during_execution(),
            [](const auto& term, const Field& at) {
              WarnOfNoSelector(term.pod_affinity_term(), at / "podAffinityTerm");
            });
}

void WarnOfScheduling(const core::v1::PodSpec& spec, const Field& field) {
  for (const auto& label : spec.node_selector()) {
    WarnOfNodeLabel(label.first, (field / "nodeSelector").Key(label.first));
  }
  (field / "topologySpreadConstraints")
      .Each(spec.topology_spread_constraints(), [](const auto& spread, const Field& at) {
        WarnOfNodeLabel(spread.topology_key(), at / "topologyKey");
        WarnOfNoSelector(spread, at);
      });
  if (!spec.has_affinity()) return;
  const Field affinity = field / "affinity";
  const core::v1::NodeAffinity& nodes = spec.affinity().node_affinity();
  (affinity / "nodeAffinity" / kRequiredTerms / "nodeSelectorTerms")
      .Each(nodes.required_during_scheduling_ignored_during_execution().node_selector_terms(),
            WarnOfNodeTerm);
  (affinity / "nodeAffinity" / kPreferredTerms)
      .Each(nodes.preferred_during_scheduling_ignored_during_execution(),
            [](const auto& term, const Field& at) {
              WarnOfNodeTerm(term.preference(), at / "preference");
            });
  WarnOfPodAffinity(spec.affinity().pod_affinity(), affinity / "podAffinity");
  WarnOfPodAffinity(spec.affinity().pod_anti_affinity(), affinity / "podAntiAffinity");
}

void WarnOfFractionalBytes(const QuantityMap& amounts, const Field& field) {
  for (const auto& [name, amount] : amounts) {
    if (IsAnyOf(name, {"memory", "ephemeral-storage", "storage"}) &&
        !AmountOf(amount).is_integer()) {
      Caution(field.Key(name), Cat(AmountOf(amount).ToString(), " is not a whole number of bytes"));
    }
  }
}

void WarnOfOverlappingFiles(const core::v1::VolumeSource& volume, const Field& field) {
  // With a slash after each, a path sorts right before those that it hides.
  std::vector<std::string> paths;
  const auto add = [&](const std::string& path) {
    paths.push_back(Cat(path.substr(0, path.find_last_not_of('/') + 1), "/"));
  };
  const auto add_items = [&](const auto& source) {
    for (const auto& item : source.config_map().items()) add(item.path());
    for (const auto& item : source.secret().items()) add(item.path());
    for (const auto& item : source.downward_api().items()) add(item.path());
  };
  add_items(volume);
  for (const core::v1::VolumeProjection& source : volume.projected().sources()) {
    add_items(source);
    if (source.has_service_account_token()) add(source.service_account_token().path());
    if (source.ByteSizeLong() == 0) Caution(field, "has a projection with no source");
  }
  std::ranges::sort(paths);
  for (std::size_t i = 1; i < paths.size(); ++i) {
    if (paths[i].starts_with(paths[i - 1])) {
      Caution(field, Cat("has overlapping paths at ", Quote(paths[i - 1])));
    }
  }
}

void WarnOfVolume(const core::v1::Volume& volume, const Field& field) {
  const core::v1::VolumeSource& source = volume.volume_source();
  const std::pair<std::string_view, bool> retired[] = {
      {"cephfs", source.has_cephfs()},
      {"flocker", source.has_flocker()},
      {"gitRepo", source.has_git_repo()},
      {"glusterfs", source.has_glusterfs()},
      {"photonPersistentDisk", source.has_photon_persistent_disk()},
      {"quobyte", source.has_quobyte()},
      {"rbd", source.has_rbd()},
      {"scaleIO", source.has_scale_io()},
      {"storageos", source.has_storageos()},
  };
  for (const auto& [name, set] : retired) {
    if (set) Caution(field / name, "is deprecated, and nodes no longer mount it");
  }
  WarnOfOverlappingFiles(source, field);
  if (!source.has_ephemeral()) return;
  const auto& claim = source.ephemeral().volume_claim_template().spec().resources();
  const Field resources = field / "ephemeral" / "volumeClaimTemplate" / "spec" / "resources";
  WarnOfFractionalBytes(claim.requests(), resources / "requests");
  WarnOfFractionalBytes(claim.limits(), resources / "limits");
}

void WarnOfHiddenVariables(const List<core::v1::EnvVar>& variables, const Field& field) {
  NameSet names;
  field.Each(variables, [&](const core::v1::EnvVar& variable, const Field& at) {
    if (names.Insert(variable.name())) return;
    // Building on the earlier value is a fair use.
    const std::string earlier = Cat("$(", variable.name(), ")");
    const std::string& value = variable.value();
    // The caller chooses both texts, and find can take the product of their lengths.
    if (value == earlier ||
        ::memmem(value.data(), value.size(), earlier.data(), earlier.size()) == nullptr) {
      Caution(at, Cat("hides an earlier ", Quote(variable.name()), ", which apply may drop"));
    }
  });
}

void WarnOfPorts(const core::v1::PodSpec& spec, const Field& field) {
  using Port = std::tuple<std::int32_t, std::string_view, std::int32_t, std::string_view>;
  absl::InlinedVector<Port, 16> ports;
  EachContainer(spec, field, [&](const auto& container, const Field& parent) {
    (parent / "ports").Each(container.ports(), [&](const auto& port, const Field& at) {
      if (!port.host_ip().empty() && port.host_port() == 0)
        Caution(at, "has a hostIP but no hostPort");
      ports.emplace_back(port.container_port(), port.protocol(), port.host_port(), port.host_ip());
    });
  });
  // A port that leaves its host side open sorts right before those it overlaps.
  std::ranges::sort(ports);
  for (std::size_t i = 1; i < ports.size(); ++i) {
    const auto& [number, protocol, host_port, host_ip] = ports[i - 1];
    const auto& [next_number, next_protocol, next_host_port, next_host_ip] = ports[i];
    if (number != next_number || protocol != next_protocol) continue;
    if (host_port == 0 ||
        (host_port == next_host_port && (host_ip.empty() || host_ip == next_host_ip))) {
      Caution(field / "containers", Cat("port ", number, "/", protocol, " is declared twice"));
    }
  }
}

void WarnOfAddress(const std::string& text, const Field& field) {
  const std::optional<IpAddress> address = IpAddress::Parse(text);
  if (address && address->ToString() != text) {
    Caution(field, Cat("write ", Quote(text), " as ", address->ToString()));
  }
}

void WarnOfPodLists(const core::v1::PodSpec& spec, const Field& field) {
  NameSet addresses;
  (field / "hostAliases").Each(spec.host_aliases(), [&](const auto& alias, const Field& at) {
    if (!addresses.Insert(alias.ip())) Caution(at / "ip", "repeats an earlier address");
    WarnOfAddress(alias.ip(), at / "ip");
  });
  (field / "dnsConfig" / "nameservers").Each(spec.dns_config().nameservers(), WarnOfAddress);
  NameSet secrets;
  (field / "imagePullSecrets")
      .Each(spec.image_pull_secrets(), [&](const auto& secret, const Field& at) {
        if (secret.name().empty()) Caution(at / "name", "is empty");
        if (!secrets.Insert(secret.name())) Caution(at / "name", "repeats an earlier name");
      });
}

void WarnOfAnnotations(const core::v1::PodSpec& spec, const StringMap& annotations,
                       const Field& field) {
  if (annotations.empty()) return;
  const core::v1::PodSecurityContext& pod = spec.security_context();
  NameSet without_seccomp;
  NameSet without_app_armor;
  EachContainer(spec, field, [&](const auto& container, const Field&) {
    const core::v1::SecurityContext& own = container.security_context();
    if (!own.has_seccomp_profile()) without_seccomp.Insert(container.name());
    if (!pod.has_app_armor_profile()) without_app_armor.Insert(container.name());
  });
  for (const auto& entry : annotations) {
    const std::string_view key = entry.first;
    const auto names = [key](std::string_view prefix, const NameSet& containers) {
      return key.starts_with(prefix) && containers.Contains(key.substr(prefix.size()));
    };
    if (key == "scheduler.alpha.kubernetes.io/critical-pod") {
      Caution(field.Key(key), "has no effect; use priorityClassName");
    } else if (IsAnyOf(key, {"security.alpha.kubernetes.io/sysctls",
                             "security.alpha.kubernetes.io/unsafe-sysctls"})) {
      Caution(field.Key(key), "has no effect; use securityContext.sysctls");
    } else if ((key == kPodSeccompKey && !pod.has_seccomp_profile()) ||
               names(kContainerSeccompPrefix, without_seccomp)) {
      Caution(field.Key(key), "has no effect; use securityContext.seccompProfile");
    } else if (names(kContainerAppArmorPrefix, without_app_armor)) {
      Caution(field.Key(key), "is deprecated; use securityContext.appArmorProfile");
    }
  }
}

}  // namespace

std::vector<std::string> WarnAboutPodSpec(const core::v1::PodSpec& spec,
                                          const meta::v1::ObjectMeta& metadata,
                                          const FieldPath& parent) {
  FieldErrors found;
  const Field pod = Field(found).At(parent);
  const Field field = pod / "spec";
  WarnOfAnnotations(spec, metadata.annotations(), pod / "metadata" / "annotations");
  WarnOfScheduling(spec, field);
  WarnOfPorts(spec, field);
  WarnOfPodLists(spec, field);
  (field / "volumes").Each(spec.volumes(), WarnOfVolume);
  EachContainer(spec, field, [](const auto& container, const Field& at) {
    WarnOfFractionalBytes(container.resources().limits(), at / "resources" / "limits");
    WarnOfFractionalBytes(container.resources().requests(), at / "resources" / "requests");
    WarnOfHiddenVariables(container.env(), at / "env");
  });
  if (spec.termination_grace_period_seconds() < 0) {
    Caution(field / "terminationGracePeriodSeconds", "is negative, and is taken as 1");
  }
  std::vector<std::string> warnings;
  for (const FieldError& warning : found) warnings.push_back(warning.ToString());
  return warnings;
}

}  // namespace keelson::rules
