// SPDX-License-Identifier: Apache-2.0
//
// A DaemonSet's pods and the nodes that they belong on, as pure functions.
#pragma once

#include <optional>
#include <string>

#include "controllers/revisions/revision_plan.h"
#include "keelson/api/core/v1/node.pb.h"

namespace keelson::controllers {

enum class DaemonStanding {
  kWanted,
  kTolerated,  // A NoSchedule taint keeps new pods off the node, but evicts none.
  kUnwanted,
  kNoSuchNode,
};

// The set's template, with the tolerations that every daemon gets.
core::v1::PodTemplateSpec DaemonTemplate(const apps::v1::DaemonSet& set);

// `spec` is that of a DaemonTemplate.
DaemonStanding StandingOn(const core::v1::Node& node, const core::v1::PodSpec& spec);

// Whether a standing may differ between the two: so not for a heartbeat.
bool MayChangeStandings(const core::v1::Node& before, const core::v1::Node& after);

// The labels by which a pod is known to be of the present template.
class DaemonVersion {
 public:
  DaemonVersion(const apps::v1::DaemonSet& set, const apps::v1::ControllerRevision& newest);

  const std::string& hash() const { return hash_; }
  // Either label will do.
  bool IsOn(const core::v1::Pod& pod) const;
  void PutOn(core::v1::Pod& pod) const;

 private:
  std::string hash_;
  std::string generation_;
};

// What the revision's pods have for kRevisionLabel.
std::string_view DaemonHashOf(const apps::v1::ControllerRevision& revision);

// Which of the set's templates the pod was made from, counting from 1. Nothing if it does not say.
std::optional<std::int64_t> TemplateGenerationOfPod(const core::v1::Pod& pod);

// Ties the pod to the node by its affinity, and leaves the binding to the scheduler.
void AimAtNode(std::string_view node, core::v1::Pod& pod);

// The node that it is bound to, or else aimed at. Empty if neither.
std::string_view NodeOfDaemon(const core::v1::Pod& pod);

}  // namespace keelson::controllers
