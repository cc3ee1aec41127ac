// SPDX-License-Identifier: Apache-2.0
#include <map>
#include <optional>
#include <set>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/strings.h"
#include "keelson/admission/builtin.h"
#include "keelson/admission/plugin.h"
#include "keelson/api/core/pod.h"
#include "keelson/api/core/v1/claim.pb.h"
#include "keelson/api/core/v1/quota.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/amounts.h"
#include "keelson/server/lookup.h"

namespace keelson::admission {
namespace {

using core::v1::LimitRange;
using core::v1::LimitRangeItem;

// A pod takes each default for each container, so two small objects could make a huge one.
constexpr std::size_t kMaxDefaultsForPod = 65'536;

// Returns the names that were missing from `amounts`.
std::set<std::string> FillInAmounts(const QuantityMap& defaults, QuantityMap& amounts) {
  std::set<std::string> added;
  for (const auto& entry : defaults) {
    if (amounts.insert(entry).second) added.insert(entry.first);
  }
  return added;
}

void ApplyContainerDefaults(const LimitRangeItem& item, core::v1::Pod& pod) {
  std::vector<std::string> notes;
  const auto apply = [&](core::v1::Container& container, const char* what) {
    const auto note = [&](const std::set<std::string>& names, const char* bound) {
      if (names.empty()) return;
      notes.push_back(Cat(absl::StrJoin(names, ", "), bound, what, container.name()));
    };
    core::v1::ResourceRequirements& resources = *container.mutable_resources();
    note(FillInAmounts(item.default_request(), *resources.mutable_requests()), " request for ");
    note(FillInAmounts(item.default_(), *resources.mutable_limits()), " limit for ");
  };
  core::v1::PodSpec& spec = *pod.mutable_spec();
  for (auto& container : *spec.mutable_containers()) apply(container, "container ");
  for (auto& container : *spec.mutable_init_containers()) apply(container, "init container ");
  if (notes.empty()) return;
  (*pod.mutable_metadata()->mutable_annotations())["kubernetes.io/limit-ranger"] =
      Cat("LimitRanger plugin set: ", absl::StrJoin(notes, "; "));
}

std::string RatioFault(const Quantity& request, const Quantity& limit) {
  if (request.sign() == 0) return "no request is specified or request is 0";
  if (limit.sign() == 0) return "no limit is specified or limit is 0";
  return absl::StrFormat("provided ratio is %f", static_cast<double>(limit.MilliValue()) /
                                                     static_cast<double>(request.MilliValue()));
}

// The first way in which a container, a pod or a claim breaks the limits; empty if there is none.
// `limits` is null for a claim, whose request is what the maximum bounds.
std::string Breach(const LimitRangeItem& item, const QuantityMap& requests,
                   const QuantityMap* limits) {
  const QuantityMap& ceilings = limits != nullptr ? *limits : requests;
  const auto rule = [&item](const char* bound, const std::string& name, const Quantity& amount) {
    return Cat(bound, " ", name, " usage per ", item.type(), " is ", amount.ToString());
  };
  const auto found = [](const char* what, const std::optional<Quantity>& amount) {
    return amount ? Cat(", but ", what, " is ", amount->ToString())
                  : Cat(".  No ", what, " is specified");
  };
  for (const auto& [name, bound] : item.min()) {
    const Quantity min = AmountOf(bound);
    const auto request = FindAmount(requests, name);
    const auto limit = FindAmount(ceilings, name);
    if (!request || *request < min) return rule("minimum", name, min) + found("request", request);
    if (limit && *limit < min) return rule("minimum", name, min) + found("limit", limit);
  }
  for (const auto& [name, bound] : item.max()) {
    const Quantity max = AmountOf(bound);
    const auto request = FindAmount(requests, name);
    const auto limit = FindAmount(ceilings, name);
    if (limits != nullptr && (!limit || *limit > max)) {
      return rule("maximum", name, max) + found("limit", limit);
    }
    if (request ? *request > max : limits == nullptr) {
      return rule("maximum", name, max) + found("request", request);
    }
  }
  if (limits == nullptr) return "";
  for (const auto& [name, bound] : item.max_limit_request_ratio()) {
    const Quantity ratio = AmountOf(bound);
    const Quantity request = FindAmount(requests, name).value_or(Quantity());
    const Quantity limit = FindAmount(*limits, name).value_or(Quantity());
    if (limit.sign() != 0 && limit * 1000 <= request * ratio.MilliValue()) continue;
    return Cat(name, " max limit to request ratio per ", item.type(), " is ", ratio.ToString(),
               ", but ", RatioFault(request, limit));
  }
  return "";
}

// What the pod as a whole asks for: what it says itself, or else what its containers add up to.
QuantityMap PodAmounts(const core::v1::PodSpec& spec, api::Bound bound) {
  const bool limits = bound == api::Bound::kLimits;
  QuantityMap amounts = limits ? spec.resources().limits() : spec.resources().requests();
  for (const auto& [name, amount] : api::PeakOfContainers(spec, bound)) {
    amounts.insert({name, amount.ToMessage()});
  }
  return amounts;
}

std::string BreachBy(const Object& object, const LimitRangeItem& item) {
  if (const auto* claim = object.TryAs<core::v1::PersistentVolumeClaim>()) {
    if (item.type() != "PersistentVolumeClaim") return "";
    return Breach(item, claim->spec().resources().requests(), nullptr);
  }
  const core::v1::PodSpec& spec = object.As<core::v1::Pod>().spec();
  if (item.type() == "Pod") {
    const QuantityMap limits = PodAmounts(spec, api::Bound::kLimits);
    return Breach(item, PodAmounts(spec, api::Bound::kRequests), &limits);
  }
  if (item.type() != "Container") return "";
  for (const auto* list : {&spec.containers(), &spec.init_containers()}) {
    for (const core::v1::Container& container : *list) {
      const core::v1::ResourceRequirements& resources = container.resources();
      std::string breach = Breach(item, resources.requests(), &resources.limits());
      if (!breach.empty()) return breach;
    }
  }
  return "";
}

// Whether the request creates or resizes a pod.
bool SizesPod(const AdmissionRequest& request) {
  return request.resource.resource == "pods" && request.resource.group.empty() &&
         (request.old == nullptr ? request.subresource.empty() : request.subresource == "resize");
}

class LimitRangerPlugin final : public Admission {
 public:
  explicit LimitRangerPlugin(std::shared_ptr<Store> ranges) : ranges_(std::move(ranges)) {}

  absl::Status Mutate(const AdmissionRequest& request, Object& object) override {
    if (!SizesPod(request)) return absl::OkStatus();
    auto& pod = object.As<core::v1::Pod>();
    const std::size_t containers =
        pod.spec().containers().size() + pod.spec().init_containers().size();
    std::size_t defaults = 0;
    return ForEachItem(request, [&](const LimitRangeItem& item) {
      if (item.type() != "Container") return absl::OkStatus();
      defaults += containers * (item.default_request().size() + item.default_().size());
      if (defaults > kMaxDefaultsForPod) {
        return Refuse(request, object,
                      Cat("the LimitRanges have over ", kMaxDefaultsForPod,
                          " defaults for its containers together"));
      }
      ApplyContainerDefaults(item, pod);
      return absl::OkStatus();
    });
  }

  absl::Status Validate(const AdmissionRequest& request, const Object* object) override {
    if (object == nullptr || object->metadata().has_deletion_timestamp() ||
        !(SizesPod(request) || IsFor(request, "persistentvolumeclaims"))) {
      return absl::OkStatus();
    }
    return ForEachItem(request, [&](const LimitRangeItem& item) {
      const std::string breach = BreachBy(*object, item);
      return breach.empty() ? absl::OkStatus() : Refuse(request, *object, breach);
    });
  }

 private:
  absl::Status ForEachItem(const AdmissionRequest& request,
                           absl::FunctionRef<absl::Status(const LimitRangeItem&)> visit) {
    const rest::Call& call = request.call;
    return ranges_.WithAll(call.ctx, call.namespace_, [&](const Lookup::Objects& ranges) {
      for (const Lookup::ObjectPtr& range : ranges) {
        for (const LimitRangeItem& item : range->As<LimitRange>().spec().limits()) {
          KEELSON_RETURN_IF_ERROR(visit(item));
        }
      }
      return absl::OkStatus();
    });
  }

  Lookup ranges_;
};

}  // namespace

Extension LimitRanger() { return PluginOver<LimitRangerPlugin, LimitRange>("LimitRanger"); }

}  // namespace keelson::admission
