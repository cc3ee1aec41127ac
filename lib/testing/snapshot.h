// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <vector>

#include "keelson/apiserver/api_server.h"
#include "keelson/storage/storage.h"

namespace keelson::testing {

// All that a control plane has stored.
struct StoredState {
  std::vector<RecordPtr> records;  // In the order of their creation.
  absl::Time taken;
  std::vector<GroupResource> custom_resources;  // Those being served.
};

absl::StatusOr<StoredState> CaptureState(const Context& ctx, Storage& storage, const ApiServer& api,
                                         absl::Time now);

// Writes the differences, and waits until `api` serves the same custom resources as it did.
absl::Status RestoreState(const Context& ctx, const StoredState& state, Storage& storage,
                          const ApiServer& api);

}  // namespace keelson::testing
