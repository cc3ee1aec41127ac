// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "keelson/node/agent.h"

namespace keelson::node {

bool ShouldPull(std::string_view policy, bool present);

// What collection aims to free: nothing below the high threshold.
//
// FailedPrecondition: the capacity is 0.
absl::StatusOr<std::uint64_t> BytesToFree(const FileSystemUsage& usage,
                                          const ImageCollection& policy);

// Remembers when each image was first seen and last used, and deletes the unused ones.
class ImageRecords {
 public:
  using Remover = std::function<absl::Status(const std::string& id)>;

  explicit ImageRecords(const ImageCollection& policy) : policy_(policy) {}

  // `in_use` holds IDs. The images of the first call count as having always been there.
  void Refresh(const std::vector<Image>& images, const std::set<std::string>& in_use,
               absl::Time now);

  // Each goes on after a failed deletion, and returns the first failure.
  absl::Status RemoveExpired(absl::Time now, const Remover& remove);
  // ResourceExhausted: it fell short.
  absl::Status Free(std::uint64_t bytes, absl::Time now, const Remover& remove);

 private:
  struct Record {
    absl::Time first_seen;
    absl::Time last_used = absl::InfinitePast();
    std::uint64_t size = 0;
    bool kept = false;  // In use, or pinned.
  };

  // In the order of their deletion.
  std::vector<std::string> Candidates() const;

  ImageCollection policy_;
  absl::Time started_ = absl::InfiniteFuture();
  std::map<std::string, Record> records_;
};

}  // namespace keelson::node
