// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <vector>

#include "controllers/workloads/rig.h"
#include "keelson/api/batch/v1/types.pb.h"
#include "keelson/api/core/pod.h"
#include "keelson/node/simulated.h"

namespace keelson::test {

// One node, on which the image `quick` succeeds at once, `broken` fails at once, `slow` takes
// 20 seconds to stop, and any other runs until the test ends it.
struct JobRig : Rig {
  explicit JobRig(std::vector<std::string> disabled = {})
      : Rig({.nodes = 1, .manual_clock = true, .disabled_controllers = std::move(disabled)}) {
    runtime("node-0").Script("quick", {.run_time = absl::ZeroDuration()});
    runtime("node-0").Script("broken", {.run_time = absl::ZeroDuration(), .exit_code = 1});
    runtime("node-0").Script("slow", {.exit_code = 1, .stop_time = absl::Seconds(20)});
  }

  // `fields` is YAML, with no braces.
  static std::string JobSpec(const std::string& fields, const std::string& image,
                             const std::string& restart = "Never") {
    return "{" + fields + (fields.empty() ? "" : ", ") +
           "template: {spec: {restartPolicy: " + restart +
           ", containers: [{name: c, image: " + image + "}]}}}";
  }

  // It is called `work`.
  void AddJob(const std::string& fields, const std::string& image = "waiting",
              const std::string& restart = "Never") const {
    Add<batch::v1::Job>("{metadata: {name: work}, spec: " + JobSpec(fields, image, restart) + "}");
  }
  void EditJob(const std::string& fields) const {
    Patch<batch::v1::Job>("work", "{spec: {" + fields + "}}");
  }
  batch::v1::JobStatus Status() const { return Get<batch::v1::Job>("work").status(); }

  // The true ones, each with its reason.
  std::string Conditions() const {
    const batch::v1::JobStatus status = Status();
    std::string text;
    for (const auto& one : status.conditions()) {
      if (one.status() == "True")
        text += (text.empty() ? "" : " ") + one.type() + ":" + one.reason();
    }
    return text;
  }

  // Neither finished nor terminating, in order of name.
  std::vector<core::v1::Pod> Active() const {
    std::vector<core::v1::Pod> active;
    for (const core::v1::Pod& pod : All<core::v1::Pod>()) {
      if (!api::HasFinished(pod.status()) && !pod.metadata().has_deletion_timestamp()) {
        active.push_back(pod);
      }
    }
    return active;
  }

  // Of the active pod at that place.
  void Exit(std::size_t place, int code) const {
    REQUIRE_OK(
        runtime("node-0").Exit({"default", Active().at(place).metadata().name()}, "c", code));
    Rest();
  }
};

}  // namespace keelson::test
