// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <utility>
#include <vector>

#include "admission/quota/ledger.h"
#include "base/retry_pauses.h"
#include "keelson/admission/plugin.h"
#include "keelson/admission/quota.h"
#include "keelson/meta/errors.h"
#include "keelson/quota/holds.h"
#include "keelson/server/lookup.h"

namespace keelson::admission {
namespace {

// How long a write that finds no room waits for those under way, which may yet give theirs back.
constexpr absl::Duration kPatienceForHolds = absl::Seconds(1);

class ResourceQuotaPlugin final : public Admission {
 public:
  ResourceQuotaPlugin(const std::shared_ptr<Store>& quotas, const ApiServerOptions& api)
      : quotas_(quotas),
        clock_(api.clock),
        ledger_(std::make_shared<QuotaLedger>(*quotas, api.clock, api.logger)) {}

  absl::Status Validate(const AdmissionRequest& request, const Object* object) override {
    if (object == nullptr || !CanBeCharged(request, *object)) return absl::OkStatus();
    const Context& ctx = request.call.ctx;
    KEELSON_ASSIGN_OR_RETURN(auto quotas, quotas_.List(ctx, request.call.namespace_));
    if (quotas->empty()) return absl::OkStatus();

    const Demand demand(request, *object, clock_->Now());
    // A dry run makes no swap that would show the cache to be stale.
    if (!request.dry_run) {
      if (absl::Status status = Admit(request, demand, *quotas); !IsForbidden(status))
        return status;
    }
    const Context patience = ctx.WithTimeout(kPatienceForHolds);
    for (RetryPauses pauses({absl::Milliseconds(1), absl::Milliseconds(20)});;) {
      KEELSON_ASSIGN_OR_RETURN(quotas,
                               quotas_.List(ctx, request.call.namespace_, Lookup::kCurrent));
      absl::Status status = Admit(request, demand, *quotas);
      if (!IsForbidden(status) || IsFinal(demand, *quotas) || !pauses.Sleep(patience).ok()) {
        return status;
      }
    }
  }

 private:
  // Whether one of the quotas refuses, and has no write under way that could change that.
  bool IsFinal(const Demand& demand, const Lookup::Objects& quotas) const {
    const absl::Time now = clock_->Now();
    return std::ranges::any_of(quotas, [&](const Lookup::ObjectPtr& each) {
      return quota::HeldUntil(each->metadata(), now) < now &&
             !demand.On(each->As<core::v1::ResourceQuota>()).ok();
    });
  }

  // Charges all of the quotas or none.
  absl::Status Admit(const AdmissionRequest& request, const Demand& demand,
                     const Lookup::Objects& quotas) const {
    std::vector<ObjectKey> owed;
    for (const Lookup::ObjectPtr& each : quotas) {
      KEELSON_ASSIGN_OR_RETURN(const quota::Amounts added,
                               demand.On(each->As<core::v1::ResourceQuota>()));
      if (!added.empty()) owed.push_back({request.call.namespace_, each->metadata().name()});
    }
    if (request.dry_run || owed.empty()) return absl::OkStatus();

    const auto charges = std::make_shared<std::vector<QuotaCharge>>();
    const auto settle = [ledger = ledger_, charges](rest::WriteOutcome outcome) {
      for (const QuotaCharge& charge : *charges) ledger->Settle(charge, outcome);
    };
    for (const ObjectKey& key : owed) {
      absl::StatusOr<QuotaCharge> charge = ledger_->Charge(request.call.ctx, key, demand);
      if (!charge.ok()) {
        settle(rest::WriteOutcome::kAborted);
        return charge.status();
      }
      charges->push_back(*std::move(charge));
    }
    if (request.on_outcome) {
      request.on_outcome(settle);
    } else {
      settle(rest::WriteOutcome::kUnknown);
    }
    return absl::OkStatus();
  }

  Lookup quotas_;
  const std::shared_ptr<Clock> clock_;
  const std::shared_ptr<QuotaLedger> ledger_;
};

absl::StatusOr<std::shared_ptr<Admission>> MakeResourceQuota(Assembly& assembly) {
  KEELSON_ASSIGN_OR_RETURN(const auto quotas, assembly.FindStore<core::v1::ResourceQuota>());
  return std::make_shared<ResourceQuotaPlugin>(quotas, assembly.api);
}

}  // namespace

Extension ResourceQuota() {
  return [](Assembly& assembly) {
    // It takes its place once every extension has taken theirs.
    assembly.finishing.push_back(Plugin("ResourceQuota", MakeResourceQuota));
    return absl::OkStatus();
  };
}

}  // namespace keelson::admission
