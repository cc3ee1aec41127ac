// SPDX-License-Identifier: Apache-2.0
#include "base/strings.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/api/scheduling/v1/types.pb.h"
#include "resources/admission/lookup.h"
#include "resources/admission/plugins.h"

namespace keelson::resources {
namespace {

using scheduling::v1::PriorityClass;

// Null if there is none. A race can leave several, and then the lowest counts.
const PriorityClass* DefaultClassAmong(const std::vector<Object>& classes) {
  const PriorityClass* lowest = nullptr;
  for (const Object& object : classes) {
    const auto& candidate = object.As<PriorityClass>();
    if (candidate.global_default() && (lowest == nullptr || candidate.value() < lowest->value())) {
      lowest = &candidate;
    }
  }
  return lowest;
}

// `from` is null for a pod of no class.
absl::Status GivePriority(const AdmissionRequest& request, const PriorityClass* from, Object& pod) {
  core::v1::PodSpec& spec = *pod.As<core::v1::Pod>().mutable_spec();
  const std::int32_t value = from != nullptr ? from->value() : 0;
  std::string policy = from != nullptr ? from->preemption_policy() : "PreemptLowerPriority";
  if (spec.has_priority() && spec.priority() != value) {
    return Refuse(request, pod, Cat("spec.priority comes from the PriorityClass, and is ", value));
  }
  if (spec.has_preemption_policy() && spec.preemption_policy() != policy) {
    return Refuse(request, pod,
                  Cat("spec.preemptionPolicy comes from the PriorityClass, and is ", policy));
  }
  if (from != nullptr) spec.set_priority_class_name(from->metadata().name());
  spec.set_priority(value);
  spec.set_preemption_policy(std::move(policy));
  return absl::OkStatus();
}

void KeepPriority(const core::v1::PodSpec& old, core::v1::PodSpec& spec) {
  if (!spec.has_priority() && old.has_priority()) spec.set_priority(old.priority());
  if (!spec.has_preemption_policy() && old.has_preemption_policy()) {
    spec.set_preemption_policy(old.preemption_policy());
  }
}

class PriorityPlugin final : public Admission {
 public:
  explicit PriorityPlugin(const Catalog& catalog) : classes_(catalog.Find<PriorityClass>()) {}

  absl::Status Mutate(const AdmissionRequest& request, Object& object) override {
    if (!IsFor(request, "pods")) return absl::OkStatus();
    core::v1::PodSpec& spec = *object.As<core::v1::Pod>().mutable_spec();
    if (request.old != nullptr) {
      KeepPriority(request.old->As<core::v1::Pod>().spec(), spec);
      return absl::OkStatus();
    }
    const std::string name = spec.priority_class_name();
    if (name.empty()) {
      return classes_.WithAll(request.call.ctx, "", [&](const std::vector<Object>& all) {
        return GivePriority(request, DefaultClassAmong(all), object);
      });
    }
    return classes_.WithNamed(request.call.ctx, name, [&](const std::vector<Object>& found) {
      if (found.empty()) {
        return Refuse(request, object,
                      Cat("no PriorityClass with name ", Abbreviate(name), " was found"));
      }
      return GivePriority(request, &found[0].As<PriorityClass>(), object);
    });
  }

  absl::Status Validate(const AdmissionRequest& request, const Object* object) override {
    if (object == nullptr || request.resource.group != "scheduling.k8s.io") return absl::OkStatus();
    const auto* written = object->TryAs<PriorityClass>();
    if (written == nullptr || !written->global_default()) return absl::OkStatus();
    return classes_.WithAll(request.call.ctx, "", [&](const std::vector<Object>& all) {
      const PriorityClass* current = DefaultClassAmong(all);
      if (current == nullptr) return absl::OkStatus();
      const std::string& name = current->metadata().name();
      if (request.old != nullptr && name == written->metadata().name()) return absl::OkStatus();
      return Refuse(request, *object,
                    Cat(name, " is the default already, and there can be only one"));
    });
  }

 private:
  Lookup classes_;
};

}  // namespace

std::shared_ptr<Admission> PodPriority(const Catalog& catalog) {
  return std::make_shared<PriorityPlugin>(catalog);
}

}  // namespace keelson::resources
