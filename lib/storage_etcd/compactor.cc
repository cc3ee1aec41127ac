// SPDX-License-Identifier: Apache-2.0
#include "storage_etcd/compactor.h"

#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "storage_etcd/records.h"
#include "storage_etcd/revision_check.h"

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
      if (WasDenied(status)) {
        logger.Log(LogLevel::kError,
                   "etcd does not let this user compact, and will fill up: grant it the root role, "
                   "or have etcd compact by itself and set the compaction interval to 0");
      } else {
        logger.Log(LogLevel::kWarning, "cannot compact etcd", {{"error", ToStd(status.message())}});
      }
    }
  });
}

absl::Status Compactor::TakeTurn(const Context& ctx) {
  TxnRequest request;
  TxnRequest::Condition& unchanged = *request.add_conditions();
  unchanged.set_key(kTurnKey);
  unchanged.set_target(TxnRequest::Condition::VERSION);
  unchanged.set_version(version_);
  TxnRequest::Put& claim = *request.add_then()->mutable_put();
  claim.set_key(kTurnKey);
  claim.set_value(Cat(revision_));
  request.add_otherwise()->mutable_range()->set_key(kTurnKey);
  const absl::StatusOr<TxnReply> reply = cluster_.Txn(ctx, request);
  const Revision due = revision_;
  if (reply.ok()) {
    revision_ = reply->header().revision();
    version_ = reply->held() ? version_ + 1 : KeyReadBy(*reply).version();
    if (!reply->held()) return absl::OkStatus();
  } else if (WasDenied(reply.status()) || IsStorageFull(reply.status())) {
    KEELSON_ASSIGN_OR_RETURN(revision_, AskForRevision(ctx, cluster_));
  } else {
    return reply.status();
  }
  return due != 0 ? cluster_.Compact(ctx, due) : absl::OkStatus();
}

}  // namespace keelson::etcd
