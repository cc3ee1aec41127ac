// SPDX-License-Identifier: Apache-2.0
#include "admission/quota/ledger.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/amounts.h"
#include "keelson/meta/errors.h"
#include "keelson/quota/holds.h"
#include "keelson/rules/field.h"
#include "keelson/server/stores.h"

namespace keelson::admission {
namespace {

// Its own, since the request's time may be up.
constexpr absl::Duration kSettleTimeout = absl::Seconds(5);
// How long a write whose outcome is unknown is given to show up.
constexpr absl::Duration kHoldInDoubt = absl::Seconds(5);

void AddToUsage(const quota::Amounts& amounts, int sign, core::v1::ResourceQuotaStatus& status) {
  for (const auto& [name, amount] : amounts) {
    const auto used = status.mutable_used()->find(name);
    if (used == status.mutable_used()->end()) continue;
    used->second = std::max(AmountOf(used->second) + amount * sign, Quantity()).ToMessage();
  }
}

}  // namespace

QuotaLedger::QuotaLedger(const Store& quotas, std::shared_ptr<Clock> clock, Logger logger)
    : quotas_(quotas.MakeSubresource({.self_contained = true})),
      clock_(std::move(clock)),
      logger_(std::move(logger)) {}

absl::StatusOr<QuotaCharge> QuotaLedger::Charge(const Context& ctx, const ObjectKey& key,
                                                const Demand& demand) {
  QuotaCharge charge{.quota = key, .hold = quota::NewHoldKey()};
  absl::Status status = Modify(ctx, key, [&](core::v1::ResourceQuota& stored) -> absl::Status {
    KEELSON_ASSIGN_OR_RETURN(charge.amounts, demand.On(stored));
    if (charge.amounts.empty()) return absl::OkStatus();
    AddToUsage(charge.amounts, 1, *stored.mutable_status());
    const absl::Time now = clock_->Now();
    quota::DropLapsedHolds(*stored.mutable_metadata(), now);
    quota::SetHold(*stored.mutable_metadata(), charge.hold, now + quota::kHoldLife);
    return absl::OkStatus();
  });
  if (status.ok()) return charge;
  // The hold tells whether the charge went through.
  if (absl::IsUnknown(status)) Settle(charge, rest::WriteOutcome::kAborted);
  return status;
}

void QuotaLedger::Settle(const QuotaCharge& charge, rest::WriteOutcome outcome) {
  if (charge.amounts.empty()) return;
  const auto settle = [&](core::v1::ResourceQuota& stored) {
    ObjectMeta& metadata = *stored.mutable_metadata();
    // Without its hold, the charge may have been recounted away.
    if (metadata.mutable_annotations()->erase(charge.hold) == 0) return absl::OkStatus();
    if (outcome == rest::WriteOutcome::kAborted) {
      AddToUsage(charge.amounts, -1, *stored.mutable_status());
    } else if (outcome == rest::WriteOutcome::kUnknown) {
      quota::SetHold(metadata, charge.hold, clock_->Now() + kHoldInDoubt);
    }
    return absl::OkStatus();
  };
  const absl::Status status = Modify(Context().WithTimeout(kSettleTimeout), charge.quota, settle);
  if (status.ok()) return;
  logger_.Log(LogLevel::kWarning, "a charge to a quota stays until the quota is recounted",
              {{"quota", charge.quota.ToString()}, {"error", ToStd(status.message())}});
}

absl::Status QuotaLedger::Modify(const Context& ctx, const ObjectKey& key, Edit edit) {
  std::unique_lock lock(mutex_);
  KEELSON_RETURN_IF_ERROR(ctx.Wait(lock, turn_ended_, [&] { return !busy_.contains(key); }));
  busy_.insert(key);
  lock.unlock();

  const auto edited = [edit](const Object* current) -> absl::StatusOr<Object> {
    Object object = *current;
    KEELSON_RETURN_IF_ERROR(edit(object.As<core::v1::ResourceQuota>()));
    return object;
  };
  const absl::Status status =
      quotas_->Update(SystemCall(ctx, key.namespace_, key.name), edited, {}).status();

  lock.lock();
  busy_.erase(key);
  turn_ended_.notify_all();
  return IsNotFound(status) ? absl::OkStatus() : status;
}

}  // namespace keelson::admission
