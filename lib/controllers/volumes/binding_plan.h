// SPDX-License-Identifier: Apache-2.0
//
// What the binder does about a claim and about a volume, as pure functions.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "controllers/volumes/matching.h"

namespace keelson::controllers {

struct BindingEvent {
  std::string type;
  std::string reason;  // Empty for no event.
  std::string message;
};

struct ClaimSurroundings {
  // For a claim that names a volume.
  std::shared_ptr<const Pv> named;
  // For one that does not.
  VolumeOffer offer;
  std::shared_ptr<const StorageClass> storage_class;
  std::string default_class;
  std::vector<std::string> unscheduled_pods;
};

struct ClaimStep {
  enum class Action { kWait, kBind, kSetClass, kHandOver, kLose };

  Action action = Action::kWait;
  std::shared_ptr<const Pv> volume;  // To bind.
  BindingEvent event;
};

ClaimStep PlanClaim(const Pvc& claim, const ClaimSurroundings& around);

// The claim as it names its volume, and with the status that it then has.
Pvc ClaimNaming(Pvc claim, const Pv& volume);
Pvc ClaimBoundTo(Pvc claim, const Pv& volume);
// With the status of one that has no volume.
Pvc ClaimInPhase(Pvc claim, const std::string& phase);

struct VolumeStep {
  enum class Action { kNone, kUnbind, kDelete };

  std::string phase;  // Empty leaves it as it is.
  // Once it has that phase.
  Action action = Action::kNone;
  // For a phase that is new, or an action. A warning's message goes in the status too.
  BindingEvent event;
};

// `claim` is the one that the volume names, or null if that has gone.
VolumeStep PlanVolume(const Pv& volume, const Pvc* claim);

// Free again, unless a user had reserved it: then it is for the next claim of that name.
Pv UnboundVolume(Pv volume);

}  // namespace keelson::controllers
