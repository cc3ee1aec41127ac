// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <set>
#include <string>
#include <vector>

#include "keelson/api/core/v1/event.pb.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/base/yaml.h"
#include "keelson/controller/conditions.h"
#include "keelson/testing/env.h"
#include "support/check.h"

namespace keelson::test {

// A whole cluster on a manual clock. Each call returns once it is at rest.
class Rig : public testing::Env {
 public:
  explicit Rig(testing::EnvOptions options = {.nodes = 3, .manual_clock = true})
      : Env(std::move(options)) {}

  void Rest() const { REQUIRE_OK(Settle()); }
  void Run(absl::Duration duration) const { REQUIRE_OK(RunFor(duration)); }

  template <MessageType T>
  Api<T> ApiOf() const {
    return Api<T>(client(), KindOf<T>().namespaced ? "default" : "");
  }
  template <MessageType T>
  void Add(std::string_view yaml, YamlArguments arguments = {}) const {
    Create<T>(yaml, arguments);
    Rest();
  }
  template <MessageType T>
  T Get(std::string_view name) const {
    Rest();
    return Ok(ApiOf<T>().Get(context(), name));
  }
  template <MessageType T>
  std::vector<T> All(const std::string& labels = "") const {
    Rest();
    return Ok(ApiOf<T>().List(context(), {.labels = labels})).items;
  }
  template <MessageType T>
  void Patch(std::string_view name, std::string_view yaml) const {
    REQUIRE_OK(ApiOf<T>().Patch(context(), name, PatchType::kMerge, Ok(ParseYaml(yaml))));
    Rest();
  }
  template <MessageType T>
  void PatchStatus(std::string_view name, std::string_view yaml) const {
    REQUIRE_OK(ApiOf<T>().PatchStatus(context(), name, PatchType::kMerge, Ok(ParseYaml(yaml))));
    Rest();
  }
  template <MessageType T>
  void Remove(std::string_view name, const DeleteOptions& options = {}) const {
    REQUIRE_OK(ApiOf<T>().Delete(context(), name, options));
    Rest();
  }

  // Of the events about the objects of that name.
  std::set<std::string> Reasons(const std::string& name) const {
    std::set<std::string> reasons;
    for (const core::v1::Event& event : All<core::v1::Event>()) {
      if (event.involved_object().name() == name) reasons.insert(event.reason());
    }
    return reasons;
  }
};

}  // namespace keelson::test
