// SPDX-License-Identifier: Apache-2.0
#include "controllers/daemon_set/daemon_pod.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "base/strings.h"
#include "controllers/common/node_rules.h"
#include "keelson/api/annotations.h"
#include "keelson/controller/triggers.h"

namespace keelson::controllers {
namespace {

constexpr char kDaemonGenerationLabel[] = "pod-template-generation";
constexpr char kNodeNameField[] = "metadata.name";

// For ever, even if the template has the same with a time limit.
void TolerateForDaemon(std::string_view condition, const char* effect, core::v1::PodSpec& spec) {
  const std::string key = Cat("node.kubernetes.io/", condition);
  bool found = false;
  for (core::v1::Toleration& own : *spec.mutable_tolerations()) {
    if (own.key() != key || own.effect() != effect || own.operator_() != "Exists") continue;
    own.clear_toleration_seconds();
    found = true;
  }
  if (found) return;
  core::v1::Toleration& added = *spec.add_tolerations();
  added.set_key(key);
  added.set_operator_("Exists");
  added.set_effect(effect);
}

bool RepelsAlike(const core::v1::Taint& a, const core::v1::Taint& b) {
  return a.key() == b.key() && a.value() == b.value() && a.effect() == b.effect();
}

}  // namespace

core::v1::PodTemplateSpec DaemonTemplate(const apps::v1::DaemonSet& set) {
  core::v1::PodTemplateSpec pattern = set.spec().template_();
  core::v1::PodSpec& spec = *pattern.mutable_spec();
  for (const char* condition : {"not-ready", "unreachable"}) {
    TolerateForDaemon(condition, "NoExecute", spec);
  }
  for (const char* condition :
       {"disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"}) {
    TolerateForDaemon(condition, "NoSchedule", spec);
  }
  if (spec.host_network()) TolerateForDaemon("network-unavailable", "NoSchedule", spec);
  return pattern;
}

DaemonStanding StandingOn(const core::v1::Node& node, const core::v1::PodSpec& spec) {
  const bool named = spec.node_name().empty() || spec.node_name() == node.metadata().name();
  if (!named || !SelectsNode(spec, node.metadata())) return DaemonStanding::kUnwanted;
  DaemonStanding standing = DaemonStanding::kWanted;
  for (const core::v1::Taint& taint : node.spec().taints()) {
    if (Tolerates(spec, taint)) continue;
    if (taint.effect() == "NoExecute") return DaemonStanding::kUnwanted;
    if (taint.effect() == "NoSchedule") standing = DaemonStanding::kTolerated;
  }
  return standing;
}

bool MayChangeStandings(const core::v1::Node& before, const core::v1::Node& after) {
  const auto& was = before.spec().taints();
  const auto& is = after.spec().taints();
  return LabelsChanged(before, after) ||
         !std::equal(was.begin(), was.end(), is.begin(), is.end(), RepelsAlike);
}

DaemonVersion::DaemonVersion(const apps::v1::DaemonSet& set,
                             const apps::v1::ControllerRevision& newest)
    : hash_(DaemonHashOf(newest)) {
  const auto found = set.metadata().annotations().find(api::kTemplateGeneration);
  if (found != set.metadata().annotations().end()) generation_ = found->second;
}

bool DaemonVersion::IsOn(const core::v1::Pod& pod) const {
  return RevisionOfPod(pod) == hash_ ||
         (!generation_.empty() && LabelOf(pod.metadata(), kDaemonGenerationLabel) == generation_);
}

void DaemonVersion::PutOn(core::v1::Pod& pod) const {
  StringMap& labels = *pod.mutable_metadata()->mutable_labels();
  labels[kRevisionLabel] = hash_;
  if (!generation_.empty()) labels[kDaemonGenerationLabel] = generation_;
}

std::string_view DaemonHashOf(const apps::v1::ControllerRevision& revision) {
  const std::string_view label = LabelOf(revision.metadata(), kRevisionLabel);
  return label.empty() ? std::string_view(revision.metadata().name()) : label;
}

std::optional<std::int64_t> TemplateGenerationOfPod(const core::v1::Pod& pod) {
  std::int64_t generation = 0;
  const std::string_view label = LabelOf(pod.metadata(), kDaemonGenerationLabel);
  if (!absl::SimpleAtoi(ToAbsl(label), &generation)) return std::nullopt;
  return generation;
}

void AimAtNode(std::string_view node, core::v1::Pod& pod) {
  core::v1::NodeSelector& required =
      *pod.mutable_spec()
           ->mutable_affinity()
           ->mutable_node_affinity()
           ->mutable_required_during_scheduling_ignored_during_execution();
  required.Clear();
  core::v1::NodeSelectorRequirement& rule = *required.add_node_selector_terms()->add_match_fields();
  rule.set_key(kNodeNameField);
  rule.set_operator_("In");
  rule.add_values(std::string(node));
}

std::string_view NodeOfDaemon(const core::v1::Pod& pod) {
  if (!pod.spec().node_name().empty()) return pod.spec().node_name();
  const core::v1::NodeSelector& required =
      pod.spec().affinity().node_affinity().required_during_scheduling_ignored_during_execution();
  for (const core::v1::NodeSelectorTerm& term : required.node_selector_terms()) {
    for (const core::v1::NodeSelectorRequirement& rule : term.match_fields()) {
      if (rule.key() == kNodeNameField && rule.operator_() == "In" && rule.values_size() == 1) {
        return rule.values(0);
      }
    }
  }
  return {};
}

}  // namespace keelson::controllers
