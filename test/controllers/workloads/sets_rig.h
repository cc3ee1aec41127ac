// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <string>

#include "controllers/workloads/rig.h"
#include "keelson/api/apps/v1/types.pb.h"

namespace keelson::test {

// For StatefulSets and DaemonSets. Their pods have the label `app: NAME`.
struct SetsRig : Rig {
  using Rig::Rig;

  template <MessageType Set>
  void AddSet(const std::string& name, const std::string& more_spec = "",
              const std::string& more_pod_spec = "") const {
    Add<Set>("{metadata: {name: " + name + "}, spec: {selector: {matchLabels: {app: " + name +
             "}}, template: {metadata: {labels: {app: " + name +
             "}}, spec: {containers: [{name: c, image: v1}], " + more_pod_spec + "}}, " +
             more_spec + "}}");
  }

  template <MessageType Set>
  void SetImage(const std::string& name, const std::string& image) const {
    Patch<Set>(name, "{spec: {template: {spec: {containers: [{name: c, image: " + image + "}]}}}}");
  }

  // On the first three nodes.
  void Script(const std::string& image, const node::ImageScript& script) const {
    for (const char* name : {"node-0", "node-1", "node-2"}) runtime(name).Script(image, script);
  }

  // "1:v1 2:v2": the number and the image of each revision.
  std::string History() const {
    std::map<std::int64_t, std::string> images;
    for (const auto& revision : All<apps::v1::ControllerRevision>()) {
      const Value data = Ok(ParseYaml(revision.data().raw()));
      const Value::Array& containers = data["spec"]["template"]["spec"]["containers"].as_array();
      if (!containers.empty()) images[revision.revision()] += containers[0]["image"].as_string();
    }
    std::string text;
    for (const auto& [number, image] : images) {
      text += (text.empty() ? "" : " ") + std::to_string(number) + ":" + image;
    }
    return text;
  }

  std::set<std::string> PodUids() const {
    std::set<std::string> uids;
    for (const auto& pod : All<core::v1::Pod>()) uids.insert(pod.metadata().uid());
    return uids;
  }

  void FailPod(const std::string& name) const {
    PatchStatus<core::v1::Pod>(name, "{status: {phase: Failed}}");
  }

  // Whether one of the events about the objects of that name has the words.
  bool WasTold(const std::string& name, const std::string& words) const {
    for (const core::v1::Event& event : All<core::v1::Event>()) {
      if (event.involved_object().name() != name) continue;
      if (event.message().find(words) != std::string::npos) return true;
    }
    return false;
  }
};

}  // namespace keelson::test
