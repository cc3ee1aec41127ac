// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <map>
#include <mutex>
#include <string>

#include "controllers/workloads/rig.h"
#include "keelson/api/apps/v1/types.pb.h"

namespace keelson::test {

// For the Deployment "web". The pods of an image whose name starts with "stuck" find no node.
class DeploymentRig : public Rig {
 public:
  using Rig::Rig;
  using Sizes = std::map<std::string, int>;

  void Deploy(int replicas, const std::string& spec = "", const std::string& name = "web") const {
    Add<apps::v1::Deployment>("{metadata: {name: " + name + "}, spec: {" + spec +
                              "replicas: " + std::to_string(replicas) +
                              ", selector: {matchLabels: {app: web}}, template: {metadata: {labels:"
                              " {app: web}}, spec: {containers: [{name: c, image: v1}]}}}}");
  }
  void Edit(const std::string& spec) const {
    Patch<apps::v1::Deployment>("web", "{spec: {" + spec + "}}");
  }
  void SetImage(const std::string& image) const {
    Edit("template: {spec: {containers: [{name: c, image: " + image +
         "}], nodeSelector: " + (image.starts_with("stuck") ? "{is: nowhere}" : "null") + "}}");
  }

  apps::v1::Deployment Web() const { return Get<apps::v1::Deployment>("web"); }
  // Empty when it has none of that type.
  apps::v1::DeploymentCondition Condition(const std::string& type) const {
    const apps::v1::Deployment web = Web();
    const auto* found = FindCondition(web.status().conditions(), type);
    return found != nullptr ? *found : apps::v1::DeploymentCondition();
  }
  std::string Progress() const { return Condition("Progressing").reason(); }

  // By their images.
  std::map<std::string, apps::v1::ReplicaSet> Sets() const {
    std::map<std::string, apps::v1::ReplicaSet> sets;
    for (const apps::v1::ReplicaSet& set : All<apps::v1::ReplicaSet>()) {
      REQUIRE(sets.emplace(set.spec().template_().spec().containers(0).image(), set).second);
    }
    return sets;
  }
  Sizes SetSizes() const {
    Sizes sizes;
    for (const auto& [image, set] : Sets()) sizes[image] = set.spec().replicas();
    return sizes;
  }
};

// The extremes of the pods that are not terminating, from its construction on.
class PodExtremes {
 public:
  explicit PodExtremes(Rig& rig)
      : subscription_(rig.manager().GetCache<core::v1::Pod>().Subscribe(
            [this](const CacheChange<core::v1::Pod>& change) { Note(change); })) {
    rig.Rest();
    const std::lock_guard lock(mutex_);
    fewest_ready_ = ready_;
  }

  int most() const {
    const std::lock_guard lock(mutex_);
    return most_;
  }
  int fewest_ready() const {
    const std::lock_guard lock(mutex_);
    return fewest_ready_;
  }

 private:
  void Count(const core::v1::Pod* pod, int step) {
    if (pod == nullptr || pod->metadata().has_deletion_timestamp()) return;
    live_ += step;
    if (IsConditionTrue(pod->status().conditions(), "Ready")) ready_ += step;
  }
  void Note(const CacheChange<core::v1::Pod>& change) {
    const std::lock_guard lock(mutex_);
    Count(change.before.get(), -1);
    Count(change.after.get(), 1);
    most_ = std::max(most_, live_);
    fewest_ready_ = std::min(fewest_ready_, ready_);
  }

  mutable std::mutex mutex_;
  int live_ = 0;
  int ready_ = 0;
  int most_ = 0;
  int fewest_ready_ = 0;
  Subscription subscription_;
};

}  // namespace keelson::test
