// SPDX-License-Identifier: Apache-2.0
#include "apiserver/admission/pending_write.h"

#include <utility>

#include "base/guarded.h"
#include "base/strings.h"

namespace keelson::apiserver {

void PendingWrite::Await(rest::Settle settle) {
  if (settle) waiting_.push_back(std::move(settle));
}

void PendingWrite::Settle(rest::WriteOutcome outcome) {
  for (const rest::Settle& settle : std::exchange(waiting_, {})) {
    const absl::Status status = Guarded([&] { settle(outcome); });
    if (status.ok()) continue;
    logger_.Log(LogLevel::kError, "admission failed after a write",
                {{"error", ToStd(status.message())}});
  }
}

void PendingWrite::Finish(const absl::Status& status, bool dry_run) {
  if (dry_run) return Settle(rest::WriteOutcome::kAborted);
  if (status.ok()) return Settle(rest::WriteOutcome::kCommitted);
  // A service may break down after it has stored the object.
  const bool in_doubt = absl::IsUnknown(status) || absl::IsInternal(status);
  Settle(in_doubt ? rest::WriteOutcome::kUnknown : rest::WriteOutcome::kAborted);
}

}  // namespace keelson::apiserver
