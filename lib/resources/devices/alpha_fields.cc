// SPDX-License-Identifier: Apache-2.0
//
// The rules of the features that are off. They judge only an update of an object that was stored
// with their fields, as by a kube-apiserver that has them on.
#include <map>

#include "base/strings.h"
#include "resources/devices/rules.h"
#include "resources/vocabulary.h"

namespace keelson::resources::devices {
namespace {

using Counters = google::protobuf::Map<std::string, dra::Counter>;
using CounterSets = std::map<std::string_view, const Counters*>;

constexpr int kMaxTaints = 4;
constexpr int kMaxBindingConditions = 4;
constexpr int kMaxCountersInDevices = 1024;
constexpr int kMaxValidValues = 10;

void ValidateDeviceTaint(const dra::DeviceTaint& taint, const Field& field) {
  (field / "key").Name(taint.key(), CheckQualifiedName);
  (field / "value").Name(taint.value(), CheckLabelValue);
  if ((field / "effect").Present(taint.effect())) {
    (field / "effect").OneOf(taint.effect(), {"NoExecute", "NoSchedule"});
  }
}

void ValidateCounters(const Counters& counters, const Field& field) {
  if (counters.empty()) field.Required();
  ValidateMap(counters, 63, field, [](const std::string& name, const auto&, const Field& at) {
    at.Name(name, CheckDnsLabel);
  });
}

void ValidateTotal(int count, int most, std::string_view of_what, const Field& field) {
  if (count <= most) return;
  field.Invalid(count, Cat("the total number of ", of_what, " must not exceed ", most));
}

CounterSets ValidateCounterSets(const List<dra::CounterSet>& sets, const Field& field) {
  CounterSets by_name;
  int total = 0;
  field.Each(sets, [&](const dra::CounterSet& set, const Field& at) {
    if ((at / "name").Present(set.name())) (at / "name").Name(set.name(), CheckDnsLabel);
    if (!by_name.emplace(set.name(), &set.counters()).second) (at / "name").Duplicate(set.name());
    ValidateCounters(set.counters(), at / "counters");
    total += set.counters_size();
  });
  ValidateTotal(total, kMaxEntries, "shared counters", field);
  return by_name;
}

void ValidateCounterUse(const dra::DeviceCounterConsumption& use, const CounterSets& sets,
                        const Field& field) {
  (field / "counterSet").Present(use.counter_set());
  ValidateCounters(use.counters(), field / "counters");
  const auto set = sets.find(use.counter_set());
  if (set == sets.end()) {
    return (field / "counterSet")
        .Invalid(use.counter_set(),
                 "must reference a counterSet defined in the ResourceSlice sharedCounters");
  }
  ValidateMap(use.counters(), 63, field, [&](const std::string& name, const auto&, const Field&) {
    if (set->second->contains(name)) return;
    (field / "counters")
        .Invalid(name, "must reference a counter defined in the ResourceSlice sharedCounters");
  });
}

// Returns how many counters the device names.
int ValidateCounterUses(const dra::Device& device, const CounterSets& sets, const Field& field) {
  absl::flat_hash_set<std::string> seen;
  int total = 0;
  (field / "consumesCounters")
      .Each(device.consumes_counters(), [&](const auto& use, const Field& at) {
        (at / "counterSet").Unique(use.counter_set(), seen);
        ValidateCounterUse(use, sets, at);
        total += use.counters_size();
      });
  ValidateTotal(total, kMaxEntries, "counters", field);
  return total;
}

void ValidateValidValues(const dra::CapacityRequestPolicy& policy, const Quantity& capacity,
                         const Field& field) {
  const auto& values = policy.valid_values();
  field.MaxItems(values.size(), kMaxValidValues);
  absl::flat_hash_set<std::string> seen;
  for (int i = 0; i < values.size(); ++i) {
    const Quantity amount = AmountOf(values[i]);
    if (amount > capacity) (field / i).Invalid(values[i], "option is larger than capacity value");
    // Kubernetes tells them apart in whole units.
    (field / i).Unique(Cat(amount.Value()), seen);
    if (i > 0 && amount < AmountOf(values[i - 1])) {
      (field / i).Invalid(values[i], "values must be sorted in ascending order");
    }
  }
  if (std::ranges::find(values, AmountOf(policy.default_()), AmountOf) == values.end()) {
    field.Invalid(policy.default_(), "default value is not valid according to the requestPolicy");
  }
}

void ValidateValidRange(const dra::CapacityRequestPolicy& policy, const Quantity& capacity,
                        const Field& field) {
  const dra::CapacityRequestPolicyRange& range = policy.valid_range();
  if (!range.has_min()) return (field / "min").Required("required when validRange is defined");
  const Quantity min = AmountOf(range.min());
  const Quantity usual = AmountOf(policy.default_());
  const Quantity max = range.has_max() ? AmountOf(range.max()) : usual;
  if (min > capacity) (field / "min").Invalid(range.min(), "min is larger than capacity value");
  if (usual < min) (field / "min").Invalid(policy.default_(), "default is less than min");
  if (range.has_max()) {
    if (min > max) (field / "max").Invalid(range.min(), "min is larger than max");
    if (max > capacity) (field / "max").Invalid(range.max(), "max is larger than capacity value");
    if (usual > max) (field / "max").Invalid(policy.default_(), "default is more than max");
  }
  if (!range.has_step() || !(field / "step").Positive(range.step())) return;
  const Quantity step = AmountOf(range.step());
  if (min + step > capacity) {
    (field / "step").Invalid(range.step(), "one step is larger than capacity value");
  }
  for (const Quantity& amount : {usual, max}) {
    if ((amount - min).Value() % step.Value() == 0) continue;
    return (field / "step").Invalid(amount.ToString(), "value is not a multiple of a given step");
  }
}

void ValidateConditionTypes(const List<std::string>& types, const Field& field) {
  absl::flat_hash_set<std::string> seen;
  ValidateList(types, kMaxBindingConditions, field, [&](const std::string& type, const Field& at) {
    at.Name(type, CheckQualifiedName);
    at.Unique(type, seen);
  });
}

}  // namespace

void ValidateAlphaSliceFields(const dra::ResourceSliceSpec& spec, const Field& field) {
  const CounterSets sets = ValidateCounterSets(spec.shared_counters(), field / "sharedCounters");
  int counters = 0;
  (field / "devices").Each(spec.devices(), [&](const dra::Device& device, const Field& at) {
    ValidateList(device.taints(), kMaxTaints, at / "taints", ValidateDeviceTaint);
    counters += ValidateCounterUses(device, sets, at);
    ValidateBindingConditions(device.binding_conditions(), device.binding_failure_conditions(), at);
  });
  ValidateTotal(counters, kMaxCountersInDevices, "counters in devices", field / "devices");
}

void ValidateRequestPolicy(const dra::DeviceCapacity& capacity, bool shareable,
                           const Field& field) {
  if (!capacity.has_request_policy()) return;
  const dra::CapacityRequestPolicy& policy = capacity.request_policy();
  const Field at = field / "requestPolicy";
  const bool listed = !policy.valid_values().empty();
  if (!shareable) return at.Forbidden("allowMultipleAllocations must be true");
  if (!listed && !policy.has_valid_range()) return;
  if (listed && policy.has_valid_range()) {
    at.Forbidden("exactly one policy can be specified: validValues or validRange");
  } else if (!policy.has_default_()) {
    (at / "default")
        .Required(Cat("required when ", listed ? "validValues" : "validRange", " is defined"));
  } else if (listed) {
    ValidateValidValues(policy, AmountOf(capacity.value()), at / "validValues");
  } else {
    ValidateValidRange(policy, AmountOf(capacity.value()), at / "validRange");
  }
}

void ValidateBindingConditions(const List<std::string>& conditions,
                               const List<std::string>& failures, const Field& field) {
  if (conditions.empty() && failures.empty()) return;
  const Field good = field / "bindingConditions";
  const Field bad = field / "bindingFailureConditions";
  ValidateConditionTypes(conditions, good);
  ValidateConditionTypes(failures, bad);
  if (conditions.empty()) {
    good.Invalid(Value(), "bindingConditions are required to use bindingFailureConditions");
  }
  if (failures.empty()) {
    bad.Invalid(Value(), "bindingFailureConditions are required to use bindingConditions");
  }
  const absl::flat_hash_set<std::string> awaited(conditions.begin(), conditions.end());
  bad.Each(failures, [&](const std::string& type, const Field& at) {
    if (!awaited.contains(type)) return;
    at.Invalid(type, "bindingFailureConditions must not overlap with bindingConditions");
  });
}

}  // namespace keelson::resources::devices
