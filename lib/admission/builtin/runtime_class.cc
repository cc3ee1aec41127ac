// SPDX-License-Identifier: Apache-2.0
#include <algorithm>

#include "base/strings.h"
#include "keelson/admission/builtin.h"
#include "keelson/admission/plugin.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/api/node/v1/types.pb.h"
#include "keelson/meta/amounts.h"
#include "keelson/rules/field.h"
#include "keelson/runtime/given_empty.h"
#include "keelson/server/lookup.h"

namespace keelson::admission {
namespace {

using core::v1::Toleration;

constexpr std::string_view kOtherOverhead =
    "pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead";

// Whether `wide` tolerates all that `narrow` does, for as long.
bool Subsumes(const Toleration& wide, const Toleration& narrow) {
  const bool any_value = wide.operator_() == "Exists";
  if (wide.key() != narrow.key() && !(wide.key().empty() && any_value)) return false;
  if (!wide.effect().empty() && wide.effect() != narrow.effect()) return false;
  if (wide.effect() == "NoExecute" && wide.has_toleration_seconds() &&
      (!narrow.has_toleration_seconds() ||
       narrow.toleration_seconds() > wide.toleration_seconds())) {
    return false;
  }
  return any_value || (narrow.operator_() != "Exists" && narrow.value() == wide.value());
}

void MergeTolerations(const rules::List<Toleration>& added, rules::List<Toleration>& tolerations) {
  for (const Toleration& one : added) {
    const auto covers = [&one](const Toleration& other) { return Subsumes(other, one); };
    if (std::ranges::any_of(tolerations, covers)) continue;
    const auto covered = [&one](const Toleration& other) { return Subsumes(one, other); };
    tolerations.erase(std::remove_if(tolerations.begin(), tolerations.end(), covered),
                      tolerations.end());
    *tolerations.Add() = one;
  }
}

// Changes nothing if it refuses.
absl::Status ApplyRuntimeClass(const AdmissionRequest& request,
                               const node::v1::RuntimeClass& runtime, Object& pod) {
  core::v1::PodSpec& spec = *pod.As<core::v1::Pod>().mutable_spec();
  const QuantityMap& overhead = runtime.overhead().pod_fixed();
  if (runtime.has_overhead() && !spec.overhead().empty() &&
      !rules::Same(spec.overhead(), overhead)) {
    return Refuse(request, pod, kOtherOverhead);
  }
  const StringMap& selector = runtime.scheduling().node_selector();
  for (const auto& [key, value] : selector) {
    const auto own = spec.node_selector().find(key);
    if (own != spec.node_selector().end() && own->second != value) {
      return Refuse(request, pod,
                    Cat("spec.nodeSelector and the RuntimeClass disagree on ", Quote(key)));
    }
  }
  if (runtime.has_overhead()) *spec.mutable_overhead() = overhead;
  spec.mutable_node_selector()->insert(selector.begin(), selector.end());
  MergeTolerations(runtime.scheduling().tolerations(), *spec.mutable_tolerations());
  return absl::OkStatus();
}

absl::Status CheckOverhead(const AdmissionRequest& request, const node::v1::RuntimeClass& handler,
                           const Object& pod) {
  const core::v1::PodSpec& spec = pod.As<core::v1::Pod>().spec();
  if (handler.has_overhead()) {
    if (rules::Same(spec.overhead(), handler.overhead().pod_fixed())) return absl::OkStatus();
    return Refuse(request, pod, kOtherOverhead);
  }
  if (spec.overhead().empty() &&
      !runtime::WasGivenEmpty(spec, core::v1::PodSpec::kOverheadFieldNumber)) {
    return absl::OkStatus();
  }
  return Refuse(
      request, pod,
      "pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead");
}

class RuntimeClassPlugin final : public Admission {
 public:
  explicit RuntimeClassPlugin(std::shared_ptr<Store> classes) : classes_(std::move(classes)) {}

  absl::Status Mutate(const AdmissionRequest& request, Object& object) override {
    return WithClass(request, object, ApplyRuntimeClass);
  }

  absl::Status Validate(const AdmissionRequest& request, const Object* object) override {
    return object != nullptr ? WithClass(request, *object, CheckOverhead) : absl::OkStatus();
  }

 private:
  // Calls `use` for a new pod, with an empty class if it names none.
  template <typename Pod, typename Use>
  absl::Status WithClass(const AdmissionRequest& request, Pod& pod, const Use& use) {
    if (request.old != nullptr || !IsFor(request, "pods")) return absl::OkStatus();
    const core::v1::PodSpec& spec = pod.template As<core::v1::Pod>().spec();
    if (!spec.has_runtime_class_name()) {
      return use(request, node::v1::RuntimeClass::default_instance(), pod);
    }
    const std::string& name = spec.runtime_class_name();
    return classes_.WithOne(request.call.ctx, {"", name}, [&](const Object* found) {
      if (found == nullptr) {
        return Refuse(request, pod,
                      Cat("pod rejected: RuntimeClass ", Quote(Abbreviate(name)), " not found"));
      }
      return use(request, found->As<node::v1::RuntimeClass>(), pod);
    });
  }

  Lookup classes_;
};

}  // namespace

Extension RuntimeClass() {
  return PluginOver<RuntimeClassPlugin, node::v1::RuntimeClass>("RuntimeClass");
}

}  // namespace keelson::admission
