// SPDX-License-Identifier: Apache-2.0
#include "base/strings.h"
#include "keelson/admission/builtin.h"
#include "keelson/admission/plugin.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/api/scheduling/v1/types.pb.h"
#include "keelson/server/lookup.h"

namespace keelson::admission {
namespace {

using scheduling::v1::PriorityClass;

// Null if there is none. A race can leave several, and then the lowest counts.
const PriorityClass* DefaultClassAmong(const Lookup::Objects& classes) {
  const PriorityClass* lowest = nullptr;
  for (const Lookup::ObjectPtr& object : classes) {
    const auto& candidate = object->As<PriorityClass>();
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
    return Refuse(request, pod,
                  Cat("the integer value of priority (", spec.priority(),
                      ") must not be provided in pod spec; its PriorityClass gives ", value));
  }
  if (spec.has_preemption_policy() && spec.preemption_policy() != policy) {
    return Refuse(
        request, pod,
        Cat("the string value of PreemptionPolicy (", Abbreviate(spec.preemption_policy()),
            ") must not be provided in pod spec; its PriorityClass gives ", policy));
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
  explicit PriorityPlugin(std::shared_ptr<Store> classes) : classes_(std::move(classes)) {}

  absl::Status Mutate(const AdmissionRequest& request, Object& object) override {
    if (!IsFor(request, "pods")) return absl::OkStatus();
    core::v1::PodSpec& spec = *object.As<core::v1::Pod>().mutable_spec();
    if (request.old != nullptr) {
      KeepPriority(request.old->As<core::v1::Pod>().spec(), spec);
      return absl::OkStatus();
    }
    const std::string name = spec.priority_class_name();
    if (name.empty()) {
      return classes_.WithAll(request.call.ctx, "", [&](const Lookup::Objects& all) {
        return GivePriority(request, DefaultClassAmong(all), object);
      });
    }
    return classes_.WithOne(request.call.ctx, {"", name}, [&](const Object* found) {
      if (found == nullptr) {
        return Refuse(request, object,
                      Cat("no PriorityClass with name ", Abbreviate(name), " was found"));
      }
      return GivePriority(request, &found->As<PriorityClass>(), object);
    });
  }

  absl::Status Validate(const AdmissionRequest& request, const Object* object) override {
    if (object == nullptr || request.resource.group != "scheduling.k8s.io") return absl::OkStatus();
    const auto* written = object->TryAs<PriorityClass>();
    if (written == nullptr || !written->global_default()) return absl::OkStatus();
    return classes_.WithAll(request.call.ctx, "", [&](const Lookup::Objects& all) {
      const PriorityClass* current = DefaultClassAmong(all);
      if (current == nullptr) return absl::OkStatus();
      const std::string& name = current->metadata().name();
      if (request.old != nullptr && name == written->metadata().name()) return absl::OkStatus();
      return Refuse(
          request, *object,
          Cat("PriorityClass ", name, " is already marked as default. Only one default can exist"));
    });
  }

 private:
  Lookup classes_;
};

}  // namespace

Extension Priority() { return PluginOver<PriorityPlugin, PriorityClass>("Priority"); }

}  // namespace keelson::admission
