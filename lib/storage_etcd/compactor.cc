// SPDX-License-Identifier: Apache-2.0
#include "storage_etcd/compactor.h"

#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "storage_etcd/records.h"

namespace keelson::etcd {
namespace {

constexpr char kTurnKey[] = "compact_rev_key";

}  // namespace

Compactor::Compactor(Cluster& cluster, const EtcdStorageOptions& options) : cluster_(cluster) {
  if (options.compaction_interval == absl::ZeroDuration()) return;
  thread_ = std::jthread([this, clock = options.clock, logger = options.logger,
                          interval = options.compaction_interval,
                          start = options.clock->Now()](std::stop_token stop) {
    const Context ctx(std::move(stop));
    for (absl::Time last = start; clock->SleepUntil(ctx, last + interval).ok();) {
      last = clock->Now();
      const absl::Status status = TakeTurn(ctx);
      if (status.ok() || ctx.done()) continue;
      logger.Log(LogLevel::kWarning, "cannot compact etcd", {{"error", ToStd(status.message())}});
    }
  });
}

absl::Status Compactor::TakeTurn(const Context& ctx) {
  TxnRequest request;
  TxnRequest::Condition& unchanged = *request.mutable_condition();
  unchanged.set_key(kTurnKey);
  unchanged.set_target(TxnRequest::Condition::VERSION);
  unchanged.set_version(version_);
  TxnRequest::Put& claim = *request.add_then()->mutable_put();
  claim.set_key(kTurnKey);
  claim.set_value(Cat(revision_));
  request.add_otherwise()->mutable_range()->set_key(kTurnKey);
  KEELSON_ASSIGN_OR_RETURN(const TxnReply reply, cluster_.Txn(ctx, request));

  const Revision due = std::exchange(revision_, reply.header().revision());
  version_ = reply.held() ? version_ + 1 : KeyReadBy(reply).version();
  return reply.held() && due != 0 ? cluster_.Compact(ctx, due) : absl::OkStatus();
}

}  // namespace keelson::etcd
