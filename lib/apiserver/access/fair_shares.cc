// SPDX-License-Identifier: Apache-2.0
#include "apiserver/access/fair_shares.h"

#include <utility>

#include "base/strings.h"
#include "keelson/meta/errors.h"

namespace keelson::apiserver {
namespace {

constexpr std::size_t kHeldPerSpare = 3;

bool IsVital(const Exchange& exchange) {
  const Access& access = exchange.info.access;
  if (!access.is_resource()) return IsHealthPath(access.path);
  return access.resource.resource == "leases" && access.resource.group == "coordination.k8s.io" &&
         (exchange.info.named || exchange.info.verb == Verb::kCreate) && access.subresource.empty();
}

}  // namespace

absl::Status FairShares::Slot::Take(const Exchange& exchange) {
  const std::size_t spare = exchange.request.spare_slots;
  if (spare > SIZE_MAX / kHeldPerSpare) return absl::OkStatus();
  const std::string& user = exchange.call.user.name;
  std::string flow = Cat(IsVital(exchange) ? "+" : "-", user);
  const std::lock_guard lock(shares_.mutex_);
  std::size_t& held = shares_.held_[flow];
  if (held > spare * kHeldPerSpare) {
    return TooManyRequestsError(Cat("the user ", Quote(user), " has ", held,
                                    " requests in flight, and the rest are kept for others"),
                                1);
  }
  ++held;
  flow_ = std::move(flow);
  return absl::OkStatus();
}

FairShares::Slot::~Slot() {
  if (flow_.empty()) return;
  const std::lock_guard lock(shares_.mutex_);
  const auto found = shares_.held_.find(flow_);
  if (--found->second == 0) shares_.held_.erase(found);
}

}  // namespace keelson::apiserver
