// SPDX-License-Identifier: Apache-2.0
#include "keelson/storage/storage.h"

#include "absl/strings/cord.h"

namespace keelson {
namespace {

constexpr char kStorageFullPayload[] = "keelson/storage-full";

}  // namespace

absl::Status MarkStorageFull(absl::Status failure) {
  failure.SetPayload(kStorageFullPayload, absl::Cord());
  return failure;
}

bool IsStorageFull(const absl::Status& status) {
  return status.GetPayload(kStorageFullPayload).has_value();
}

}  // namespace keelson
