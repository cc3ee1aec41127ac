// SPDX-License-Identifier: Apache-2.0
#include "node/simulated/annotations.h"

#include <map>
#include <string_view>
#include <utility>

#include "absl/strings/numbers.h"
#include "base/strings.h"
#include "keelson/api/core/pod.h"
#include "keelson/base/status_macros.h"
#include "keelson/controller/owner.h"
#include "node/simulated/simulated_state.h"

namespace keelson::node {
namespace {

constexpr std::string_view kScriptPrefix = "keelson/";
constexpr std::string_view kPortSetting = "port-";
// KindConverter's. An operator may copy it from its own object to a pod.
constexpr std::string_view kHiddenFieldsAnnotation = "keelson/hidden-fields";
constexpr char kInvalidAnnotation[] = "InvalidAnnotation";

absl::Status ReadSetting(const std::string& text, std::string_view wanted,
                         std::optional<absl::Duration>& setting) {
  absl::Duration duration;
  if (!absl::ParseDuration(text, &duration) || duration < absl::ZeroDuration()) {
    return absl::InvalidArgumentError(Cat(Quote(Abbreviate(text, 64)), " is not ", wanted));
  }
  setting = duration;
  return absl::OkStatus();
}

absl::Status ReadExitCode(const std::string& text, std::optional<std::int32_t>& setting) {
  std::int32_t code = 0;
  if (!absl::SimpleAtoi(text, &code) || code < 0 || code > 255) {
    return absl::InvalidArgumentError(
        Cat(Quote(Abbreviate(text, 64)), " is not an exit code from 0 to 255"));
  }
  setting = code;
  return absl::OkStatus();
}

absl::Status ReadPortSetting(std::string_view number, const std::string& reply,
                             AnnotatedScript& script) {
  int port = 0;
  if (!absl::SimpleAtoi(ToAbsl(number), &port) || port < 1 || port > 65535) {
    return absl::InvalidArgumentError(Cat(Quote(number), " is not a port from 1 to 65535"));
  }
  script.ports[static_cast<std::uint16_t>(port)] = reply;
  return absl::OkStatus();
}

absl::Status ReadAnnotation(std::string_view setting, const std::string& text,
                            AnnotatedScript& script) {
  if (setting == "run-time") return ReadSetting(text, "a duration, such as 30s", script.run_time);
  if (setting == "exit-code") return ReadExitCode(text, script.exit_code);
  if (setting == "exec-exit-code") return ReadExitCode(text, script.exec_exit_code);
  if (setting.starts_with(kPortSetting)) {
    return ReadPortSetting(setting.substr(kPortSetting.size()), text, script);
  }
  if (setting == "ready" && (text == "true" || text == "false")) {
    script.ready_after = text == "true" ? absl::ZeroDuration() : absl::InfiniteDuration();
  } else if (setting == "ready") {
    return ReadSetting(text, "true, false or a duration, such as 30s", script.ready_after);
  } else if (setting == "log") {
    script.log = text.empty() || text.ends_with('\n') ? text : text + "\n";
  } else if (setting == "exec-output") {
    script.exec_output = text;
  } else {
    return absl::InvalidArgumentError(
        "it is not one of run-time, exit-code, ready, log, exec-output, exec-exit-code and "
        "port-NUMBER");
  }
  return absl::OkStatus();
}

// A pod's exit code is that of its work, which its init containers precede and its sidecars
// outlast.
bool HoldsForAll(std::string_view setting, const Container& container, bool init) {
  if (setting == "exit-code") return !init;
  return setting != "run-time" || !init || !api::IsSidecar(container);
}

// `name` is SETTING or SETTING.CONTAINER.
absl::Status SpreadAnnotation(const PodSpec& spec, std::string_view name, const std::string& text,
                              AnnotatedScripts& scripts) {
  const std::size_t dot = name.find('.');
  const std::string_view setting = name.substr(0, dot);
  const std::string_view only = dot == std::string_view::npos ? "" : name.substr(dot + 1);
  bool found = false;
  for (const auto* list : {&spec.init_containers(), &spec.containers()}) {
    for (const Container& container : *list) {
      const bool init = list == &spec.init_containers();
      if (only.empty() ? !HoldsForAll(setting, container, init) : only != container.name())
        continue;
      found = true;
      KEELSON_RETURN_IF_ERROR(ReadAnnotation(setting, text, scripts[container.name()]));
    }
  }
  if (found) return absl::OkStatus();
  return absl::InvalidArgumentError(Cat("the pod has no container ", Quote(only)));
}

// Returns what is wrong with them, if anything.
std::string ReadAnnotations(const Pod& pod, AnnotatedScripts& scripts) {
  // In order, so that a container's own comes after the pod's.
  std::map<std::string, std::string> given;
  for (const auto& [key, text] : pod.metadata().annotations()) {
    if (key.starts_with(kScriptPrefix) && key != kHiddenFieldsAnnotation) given.emplace(key, text);
  }
  std::string problems;
  for (const auto& [key, text] : given) {
    const absl::Status status =
        SpreadAnnotation(pod.spec(), key.substr(kScriptPrefix.size()), text, scripts);
    if (status.ok()) continue;
    Append(problems, problems.empty() ? "" : "; ", "annotation ", Quote(key), ": ",
           status.message());
  }
  return Abbreviate(problems, 1000);
}

}  // namespace

void PodAnnotations::Apply(const Pass& pass) {
  const auto* runtime = dynamic_cast<const SimulatedRuntime*>(&pass.machine.runtime());
  if (runtime == nullptr) return;
  AnnotatedScripts scripts;
  const std::string before = std::exchange(problem_, ReadAnnotations(pass.pod, scripts));
  if (ControllerOf(pass.pod.metadata()) != nullptr) {
    for (const Container& init : pass.pod.spec().init_containers()) {
      scripts[init.name()].must_end = !api::IsSidecar(init);
    }
  }
  if (valid()) {
    runtime->state_->Annotate(pass.pod.metadata().uid(), scripts);
  } else if (problem_ != before) {
    pass.Warn(kInvalidAnnotation, problem_);
  }
}

void PodAnnotations::Explain(PodView& view) const {
  if (valid()) return;
  for (ContainerView& container : view.containers) {
    container.waiting = {kInvalidAnnotation, problem_};
  }
}

}  // namespace keelson::node
