// SPDX-License-Identifier: Apache-2.0
#include "admission/quota/demand.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_join.h"
#include "base/strings.h"
#include "keelson/admission/plugin.h"
#include "keelson/api/core/pod.h"
#include "keelson/api/core/v1/claim.pb.h"
#include "keelson/meta/amounts.h"
#include "keelson/rules/field.h"

namespace keelson::admission {
namespace {

bool ChangesWhatClaimHolds(const core::v1::PersistentVolumeClaimStatus& now,
                           const core::v1::PersistentVolumeClaimStatus& old) {
  return !rules::Same(now.allocated_resources(), old.allocated_resources()) ||
         now.current_volume_attributes_class_name() != old.current_volume_attributes_class_name() ||
         now.modify_volume_status().target_volume_attributes_class_name() !=
             old.modify_volume_status().target_volume_attributes_class_name();
}

bool HasPodLevelResources(const core::v1::PodSpec& spec) {
  const auto counts = [](const auto& entry) { return api::IsPodLevelResource(entry.first); };
  return std::any_of(spec.resources().requests().begin(), spec.resources().requests().end(),
                     counts) ||
         std::any_of(spec.resources().limits().begin(), spec.resources().limits().end(), counts);
}

// Under a quota on CPU or memory, each container must state its own. Gives those that do not, as
// "limits.cpu for: a,b; memory for: a".
std::string UnstatedAmounts(const core::v1::PodSpec& spec, const std::vector<std::string>& names) {
  if (HasPodLevelResources(spec)) return "";
  std::vector<std::string> parts;
  for (const std::string& name : names) {
    const std::string resource = name.substr(name.find('.') + 1);
    if (resource != "cpu" && resource != "memory") continue;
    std::set<std::string> silent;
    for (const auto* list : {&spec.containers(), &spec.init_containers()}) {
      for (const core::v1::Container& container : *list) {
        const auto& stated = name.starts_with("limits.") ? container.resources().limits()
                                                         : container.resources().requests();
        if (!stated.contains(resource)) silent.insert(container.name());
      }
    }
    if (!silent.empty()) parts.push_back(Cat(name, " for: ", absl::StrJoin(silent, ",")));
  }
  return absl::StrJoin(parts, "; ");
}

// Empty if there is room for all of `added`.
std::string DescribeExcess(const core::v1::ResourceQuotaStatus& status,
                           const quota::Amounts& added) {
  std::string requested;
  std::string used;
  std::string limited;
  for (const auto& [name, amount] : added) {
    const Quantity so_far = AmountOf(status.used().at(name));
    const Quantity hard = AmountOf(status.hard().at(name));
    if (so_far + amount <= hard) continue;
    const std::string label = Cat(requested.empty() ? "" : ",", name, "=");
    Append(requested, label, amount.ToString());
    Append(used, label, so_far.ToString());
    Append(limited, label, hard.ToString());
  }
  if (requested.empty()) return "";
  return Cat("requested: ", requested, ", used: ", used, ", limited: ", limited);
}

}  // namespace

bool CanBeCharged(const AdmissionRequest& request, const Object& object) {
  if (request.call.namespace_.empty()) return false;
  if (request.old == nullptr) return request.subresource.empty();
  if (const auto* pod = object.TryAs<core::v1::Pod>()) {
    // A deadline moves it from one scope to another.
    return request.subresource == "resize" ||
           (request.subresource.empty() &&
            pod->spec().has_active_deadline_seconds() !=
                request.old->As<core::v1::Pod>().spec().has_active_deadline_seconds());
  }
  if (request.subresource.empty()) return quota::MeasuredKind(request.resource) != nullptr;
  using Claim = core::v1::PersistentVolumeClaim;
  const auto* claim = object.TryAs<Claim>();
  return claim != nullptr &&
         ChangesWhatClaimHolds(claim->status(), request.old->As<Claim>().status());
}

Demand::Demand(const AdmissionRequest& request, const Object& object, absl::Time now)
    : request_(request),
      object_(object),
      usage_(quota::UsageOf(request.resource, object, now)),
      old_usage_(request.old != nullptr ? quota::UsageOf(request.resource, *request.old, now)
                                        : quota::Amounts()) {}

absl::StatusOr<quota::Amounts> Demand::On(const core::v1::ResourceQuota& limits) const {
  const std::vector<std::string> names = NamesIn(limits.status());
  if (names.empty() || !quota::InScope(limits.spec(), object_)) return quota::Amounts();
  const auto refuse = [&](std::string_view what, std::string_view detail) {
    return Refuse(request_, object_, Cat(what, " quota: ", limits.metadata().name(), detail));
  };
  if (const auto* pod = object_.TryAs<core::v1::Pod>()) {
    const std::string unstated = UnstatedAmounts(pod->spec(), names);
    if (!unstated.empty()) return refuse("failed", Cat(": must specify ", unstated));
  }
  const auto is_counted = [&](const auto& name) { return limits.status().used().contains(name); };
  if (!std::ranges::all_of(names, is_counted)) {
    return refuse("status unknown for", Cat(", resources: ", absl::StrJoin(names, ",")));
  }
  quota::Amounts added = AddedTo(limits);
  std::erase_if(added, [&](const auto& entry) {
    return entry.second.sign() <= 0 || !std::ranges::binary_search(names, entry.first);
  });
  // A status reports what has happened already.
  if (request_.subresource == "status") return added;
  const std::string excess = DescribeExcess(limits.status(), added);
  if (!excess.empty()) return refuse("exceeded", Cat(", ", excess));
  return added;
}

std::vector<std::string> Demand::NamesIn(const core::v1::ResourceQuotaStatus& status) const {
  std::vector<std::string> names;
  for (const auto& [name, amount] : status.hard()) {
    if (quota::ConsumerOf(name) == request_.resource) names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

quota::Amounts Demand::AddedTo(const core::v1::ResourceQuota& limits) const {
  quota::Amounts added = usage_;
  if (request_.old != nullptr && quota::InScope(limits.spec(), *request_.old)) {
    for (const auto& [name, amount] : old_usage_) added[name] -= amount;
  }
  return added;
}

}  // namespace keelson::admission
