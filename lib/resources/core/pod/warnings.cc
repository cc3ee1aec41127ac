// SPDX-License-Identifier: Apache-2.0
//
// What is allowed in a pod's spec but is deprecated, or unlikely to do what its author meant.
#include <algorithm>
#include <cstring>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "base/strings.h"
#include "keelson/rules/address.h"
#include "keelson/rules/name_set.h"
#include "resources/core/pod/topics.h"
#include "resources/node_labels.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

void CautionOfNodeLabel(std::string_view label, const Field& field) {
  if (const std::string warning = NodeLabelWarning(label); !warning.empty())
    Caution(field, warning);
}

void WarnOfNodeTerm(const core::v1::NodeSelectorTerm& term, const Field& field) {
  (field / "matchExpressions")
      .Each(term.match_expressions(), [](const auto& test, const Field& at) {
        CautionOfNodeLabel(test.key(), at / "key");
        (at / "values").Each(test.values(), [](const std::string& value, const Field& item) {
          for (const std::string_view problem : CheckLabelValue(value)) {
            Caution(item, Cat(Abbreviate(value), " is invalid, ", problem));
          }
        });
      });
}

template <typename Term>
void WarnOfNoSelector(const Term& term, const Field& field) {
  if (term.has_label_selector()) return;
  Caution(field / "labelSelector", "a null labelSelector results in matching no pod");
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
    const std::string warning = NodeLabelDeprecation(label.first);
    if (!warning.empty()) Caution((field / "nodeSelector").Key(label.first), warning);
  }
  (field / "topologySpreadConstraints")
      .Each(spec.topology_spread_constraints(), [](const auto& spread, const Field& at) {
        CautionOfNodeLabel(spread.topology_key(), at / "topologyKey");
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

void WarnOfHiddenVariables(const List<core::v1::EnvVar>& variables, const Field& field) {
  rules::NameSet names;
  field.Each(variables, [&](const core::v1::EnvVar& variable, const Field& at) {
    if (names.Insert(variable.name())) return;
    // Building on the earlier value is a fair use.
    const std::string earlier = Cat("$(", variable.name(), ")");
    const std::string& value = variable.value();
    // The caller chooses both texts, and find can take the product of their lengths.
    if (value == earlier ||
        ::memmem(value.data(), value.size(), earlier.data(), earlier.size()) == nullptr) {
      Caution(at, Cat("hides previous definition of ", Quote(variable.name()),
                      ", which may be dropped when using apply"));
    }
  });
}

struct PlacedPort {
  // One that leaves its host side open sorts right before those it overlaps.
  std::tuple<std::int32_t, std::string_view, std::int32_t, std::string_view> sides;
  std::string_view name;
  std::size_t order;
  FieldPath path;
};

// What is wrong with two ports that sort next to each other; empty if nothing is.
std::string_view PortClash(const PlacedPort& first, const PlacedPort& second) {
  if (first.sides == second.sides) return "duplicate";
  const auto& [number, protocol, host_port, host_ip] = first.sides;
  if (number != std::get<0>(second.sides) || protocol != std::get<1>(second.sides)) return "";
  if (host_port != std::get<2>(second.sides)) return host_port == 0 ? "overlapping" : "";
  if (host_ip.empty()) return "dangerously ambiguous";
  return host_port == 0 ? "overlapping" : "";
}

void WarnOfPortNames(std::span<const PlacedPort> ports, const Field& field) {
  std::map<std::string_view, std::string_view> paths;
  for (const PlacedPort& port : ports) {
    if (port.name.empty()) continue;
    const auto [first, added] = paths.emplace(port.name, port.path.view());
    if (added) continue;
    Caution(field.At(port.path), Cat("duplicate port name ", Quote(port.name), " with ",
                                     first->second, ", which is the one that the name selects"));
  }
}

void WarnOfPorts(const core::v1::PodSpec& spec, const Field& field) {
  absl::InlinedVector<PlacedPort, 4> ports;
  EachContainer(spec, field, [&](const auto& container, const Field& parent) {
    (parent / "ports").Each(container.ports(), [&](const auto& port, const Field& at) {
      if (!port.host_ip().empty() && port.host_port() == 0) {
        Caution(at, Cat("hostIP set without hostPort: ", Quote(Abbreviate(port.host_ip()))));
      }
      ports.push_back({{port.container_port(), port.protocol(), port.host_port(), port.host_ip()},
                       port.name(),
                       ports.size(),
                       at.path()});
    });
  });
  if (ports.size() < 2) return;
  WarnOfPortNames({ports.data(), ports.size()}, field);
  std::ranges::sort(ports, {}, &PlacedPort::sides);
  for (std::size_t i = 1; i < ports.size(); ++i) {
    const std::string_view clash = PortClash(ports[i - 1], ports[i]);
    if (clash.empty()) continue;
    const auto [earlier, later] =
        std::ranges::minmax(ports[i - 1], ports[i], {}, &PlacedPort::order);
    Caution(field.At(later.path), Cat(clash, " port definition with ", earlier.path.view()));
  }
}

void WarnOfAddress(const std::string& text, const Field& field) {
  const std::optional<IpAddress> address = IpAddress::Parse(text);
  if (address && address->ToString() != text) {
    Caution(field, rules::SpellingWarning("address", text, address->is_v6(), address->ToString()));
  }
}

void WarnOfPodLists(const core::v1::PodSpec& spec, const Field& field) {
  rules::NameSet addresses;
  (field / "hostAliases").Each(spec.host_aliases(), [&](const auto& alias, const Field& at) {
    if (!addresses.Insert(alias.ip())) Caution(at / "ip", Cat("duplicate ip ", Quote(alias.ip())));
    WarnOfAddress(alias.ip(), at / "ip");
  });
  (field / "dnsConfig" / "nameservers").Each(spec.dns_config().nameservers(), WarnOfAddress);
  rules::NameSet secrets;
  (field / "imagePullSecrets")
      .Each(spec.image_pull_secrets(), [&](const auto& secret, const Field& at) {
        if (secret.name().empty()) Caution(at / "name", "invalid empty name \"\"");
        if (!secrets.Insert(secret.name())) {
          Caution(at / "name", Cat("duplicate name ", Quote(Abbreviate(secret.name()))));
        }
      });
}

void WarnOfAnnotations(const core::v1::PodSpec& spec, const StringMap& annotations,
                       const Field& field) {
  if (annotations.empty()) return;
  const core::v1::PodSecurityContext& pod = spec.security_context();
  rules::NameSet without_seccomp;
  rules::NameSet without_app_armor;
  EachContainer(spec, field, [&](const auto& container, const Field&) {
    const core::v1::SecurityContext& own = container.security_context();
    if (!own.has_seccomp_profile()) without_seccomp.Insert(container.name());
    if (!pod.has_app_armor_profile()) without_app_armor.Insert(container.name());
  });
  for (const auto& entry : annotations) {
    const std::string_view key = entry.first;
    const auto names = [key](std::string_view prefix, const rules::NameSet& containers) {
      return key.starts_with(prefix) && containers.Contains(key.substr(prefix.size()));
    };
    if (key == "scheduler.alpha.kubernetes.io/critical-pod") {
      Caution(field.Key(key),
              "non-functional in v1.16+; use the \"priorityClassName\" field instead");
    } else if (IsAnyOf(key, {"security.alpha.kubernetes.io/sysctls",
                             "security.alpha.kubernetes.io/unsafe-sysctls"})) {
      Caution(field.Key(key), "non-functional in v1.11+; use the \"sysctls\" field instead");
    } else if ((key == kPodSeccompKey && !pod.has_seccomp_profile()) ||
               names(kContainerSeccompPrefix, without_seccomp)) {
      Caution(field.Key(key), "non-functional in v1.27+; use the \"seccompProfile\" field instead");
    } else if (names(kContainerAppArmorPrefix, without_app_armor)) {
      Caution(field.Key(key), "deprecated since v1.30; use the \"appArmorProfile\" field instead");
    }
  }
}

}  // namespace

void Caution(const Field& field, std::string_view text) {
  field.errors().Add({FieldError::Type::kInvalid, field.path().ToString(), std::string(text)});
}

void WarnOfFractionalBytes(const QuantityMap& amounts, const Field& field) {
  for (const auto& [name, amount] : amounts) {
    if (IsAnyOf(name, {"memory", "ephemeral-storage", "storage"}) &&
        !AmountOf(amount).is_integer()) {
      Caution(field.Key(name), FractionalBytesWarning(amount));
    }
  }
}

std::string FractionalBytesWarning(const meta::v1::Quantity& amount) {
  return Cat("fractional byte value ", Quote(AmountOf(amount).ToString()),
             " is invalid, must be an integer");
}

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
  WarnOfFractionalBytes(spec.overhead(), field / "overhead");
  if (spec.termination_grace_period_seconds() < 0) {
    Caution(field / "terminationGracePeriodSeconds",
            "must be >= 0; negative values are invalid and will be treated as 1");
  }
  std::vector<std::string> warnings;
  for (const FieldError& warning : found) warnings.push_back(warning.ToString());
  return warnings;
}

}  // namespace keelson::resources
