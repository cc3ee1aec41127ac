// SPDX-License-Identifier: Apache-2.0
#include <optional>
#include <set>

#include "base/strings.h"
#include "keelson/api/core/v1/quota.pb.h"
#include "keelson/server/resource.h"
#include "resources/core/amounts.h"
#include "resources/core/core.h"
#include "resources/core/pod/topics.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using core::v1::LimitRangeItem;

void ValidateLimitRatio(const Quantity& ratio, const std::optional<Quantity>& min,
                        const std::optional<Quantity>& max, const Field& field) {
  const std::string shown = ratio.ToString();
  if (ratio < Quantity(1)) field.Invalid(shown, Cat("ratio ", shown, " is less than 1"));
  if (min && max && *min * ratio.MilliValue() > *max * 1000) {
    field.Invalid(shown, Cat("ratio ", shown, " is greater than max/min"));
  }
}

void ValidateLimitAmounts(const LimitRangeItem& item, const std::string& name, const Field& field) {
  struct Amount {
    const char* title;
    std::optional<Quantity> value;
  };
  const Amount min{"min", FindAmount(item.min(), name)};
  const Amount max{"max", FindAmount(item.max(), name)};
  const Amount limit{"default", FindAmount(item.default_(), name)};
  const Amount request{"default request", FindAmount(item.default_request(), name)};
  const auto in_order = [&](const Amount& low, const Amount& high, const char* map,
                            const Amount& blamed) {
    if (!low.value || !high.value || *low.value <= *high.value) return;
    (field / map)
        .Key(name)
        .Invalid(blamed.value->ToString(),
                 Cat(low.title, " value ", low.value->ToString(), " is greater than ", high.title,
                     " value ", high.value->ToString()));
  };
  in_order(min, max, "min", min);
  if (item.type() != "Pod") {
    in_order(min, request, "defaultRequest", request);
    in_order(request, max, "defaultRequest", request);
    in_order(request, {"default limit", limit.value}, "defaultRequest", request);
    in_order(min, limit, "default", limit);
    in_order(limit, max, "default", limit);
    if (request.value && limit.value && *request.value != *limit.value && !CanOvercommit(name)) {
      const std::string shown = request.value->ToString();
      (field / "defaultRequest")
          .Key(name)
          .Invalid(shown,
                   Cat("default value ", limit.value->ToString(),
                       " must equal to defaultRequest value ", shown, " in ", Abbreviate(name)));
    }
  }
  if (const std::optional<Quantity> ratio = FindAmount(item.max_limit_request_ratio(), name)) {
    ValidateLimitRatio(*ratio, min.value, max.value, (field / "maxLimitRequestRatio").Key(name));
  }
}

void ValidateLimitItem(const LimitRangeItem& item, const Field& field) {
  const std::string& type = item.type();
  std::set<std::string> names;
  const auto collect = [&](const QuantityMap& amounts, const Field& at) {
    for (const auto& [name, amount] : amounts) {
      names.insert(name);
      if (type == "Pod" || type == "Container") {
        ValidateContainerResourceName(name, at.Key(name));
      } else {
        ValidateResourceName(name, at.Key(name));
      }
    }
  };
  collect(item.max(), field / "max");
  collect(item.min(), field / "min");
  collect(item.max_limit_request_ratio(), field / "maxLimitRequestRatio");
  if (type == "Pod") {
    constexpr std::string_view kWhy = "may not be specified when `type` is 'Pod'";
    if (!item.default_().empty()) (field / "default").Forbidden(kWhy);
    if (!item.default_request().empty()) (field / "defaultRequest").Forbidden(kWhy);
  } else {
    collect(item.default_(), field / "default");
    collect(item.default_request(), field / "defaultRequest");
  }
  if (type == "PersistentVolumeClaim" && !item.min().contains("storage") &&
      !item.max().contains("storage")) {
    (field / "limits")
        .Required("either minimum or maximum storage value is required, but neither was provided");
  }
  for (const std::string& name : names) ValidateLimitAmounts(item, name, field);
}

void ValidateLimitRange(const core::v1::LimitRange& range, const core::v1::LimitRange* /*old*/,
                        const Field& root) {
  absl::flat_hash_set<std::string> types;
  (root / "spec" / "limits").Each(range.spec().limits(), [&](const auto& item, const Field& at) {
    const std::string& type = item.type();
    if ((at / "type").Name(type, CheckQualifiedName) && type.find('/') == std::string::npos &&
        !IsAnyOf(type, {"Pod", "Container", "PersistentVolumeClaim"})) {
      (at / "type").Invalid(type, "must be a standard limit type or fully qualified");
    }
    (at / "type").Unique(type, types);
    ValidateLimitItem(item, at);
  });
}

}  // namespace

ResourceDefinition DefineLimitRanges() {
  return Resource<core::v1::LimitRange>{
      .style = ResourceStyle::kBuiltin,
      .create_on_update = true,
      .write = {.validate = ValidateLimitRange},
  };
}

}  // namespace keelson::resources
