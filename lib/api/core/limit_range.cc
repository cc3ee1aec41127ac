// SPDX-License-Identifier: Apache-2.0
#include "api/core/limit_range.h"

#include <optional>
#include <set>

#include "api/core/amounts.h"
#include "api/core/pod_topics.h"

namespace keelson::rules {
namespace {

using core::v1::LimitRangeItem;

void ValidateLimitAmounts(const LimitRangeItem& item, const std::string& name, const Field& field) {
  const std::optional<Quantity> min = FindAmount(item.min(), name);
  const std::optional<Quantity> max = FindAmount(item.max(), name);
  const std::optional<Quantity> limit = FindAmount(item.default_(), name);
  const std::optional<Quantity> request = FindAmount(item.default_request(), name);
  const auto refuse = [&](const char* map, const Quantity& amount, std::string_view why) {
    (field / map).Key(name).Invalid(amount.ToString(), why);
  };
  if (min && max && *min > *max) refuse("min", *min, "is above the maximum");
  if (item.type() != "Pod") {
    if (request && min && *request < *min)
      refuse("defaultRequest", *request, "is below the minimum");
    if (request && max && *request > *max)
      refuse("defaultRequest", *request, "is above the maximum");
    if (request && limit && *request > *limit) {
      refuse("defaultRequest", *request, "is above the default limit");
    }
    if (request && limit && *request != *limit && !CanOvercommit(name)) {
      refuse("defaultRequest", *request, "must equal the default limit");
    }
    if (limit && min && *limit < *min) refuse("default", *limit, "is below the minimum");
    if (limit && max && *limit > *max) refuse("default", *limit, "is above the maximum");
  }
  const std::optional<Quantity> ratio = FindAmount(item.max_limit_request_ratio(), name);
  if (!ratio) return;
  if (*ratio < Quantity(1)) refuse("maxLimitRequestRatio", *ratio, "is below 1");
  if (min && max && *min * ratio->MilliValue() > *max * 1000) {
    refuse("maxLimitRequestRatio", *ratio, "is above the maximum divided by the minimum");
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
    constexpr std::string_view kWhy = "only containers have defaults";
    if (!item.default_().empty()) (field / "default").Forbidden(kWhy);
    if (!item.default_request().empty()) (field / "defaultRequest").Forbidden(kWhy);
  } else {
    collect(item.default_(), field / "default");
    collect(item.default_request(), field / "defaultRequest");
  }
  if (type == "PersistentVolumeClaim" && !item.min().contains("storage") &&
      !item.max().contains("storage")) {
    (field / "limits").Required("a minimum or a maximum of storage");
  }
  for (const std::string& name : names) ValidateLimitAmounts(item, name, field);
}

}  // namespace

void DefaultLimitRange(core::v1::LimitRange& range) {
  for (LimitRangeItem& item : *range.mutable_spec()->mutable_limits()) {
    if (item.type() == "Container") {
      item.mutable_default_()->insert(item.max().begin(), item.max().end());
      item.mutable_default_request()->insert(item.default_().begin(), item.default_().end());
      item.mutable_default_request()->insert(item.min().begin(), item.min().end());
    }
    for (QuantityMap* amounts :
         {item.mutable_max(), item.mutable_min(), item.mutable_default_(),
          item.mutable_default_request(), item.mutable_max_limit_request_ratio()}) {
      DefaultResourceList(*amounts);
    }
  }
}

void ValidateLimitRange(const core::v1::LimitRange& range, const core::v1::LimitRange* /*old*/,
                        const Field& root) {
  absl::flat_hash_set<std::string> types;
  (root / "spec" / "limits").Each(range.spec().limits(), [&](const auto& item, const Field& at) {
    const std::string& type = item.type();
    if ((at / "type").Name(type, CheckQualifiedName) && type.find('/') == std::string::npos &&
        !IsAnyOf(type, {"Pod", "Container", "PersistentVolumeClaim"})) {
      (at / "type")
          .Invalid(type, "must be Pod, Container or PersistentVolumeClaim, or have a domain");
    }
    (at / "type").Unique(type, types);
    ValidateLimitItem(item, at);
  });
}

}  // namespace keelson::rules
