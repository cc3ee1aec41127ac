// SPDX-License-Identifier: Apache-2.0
#include "node/images/image_rules.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/numeric/int128.h"
#include "base/strings.h"

namespace keelson::node {
namespace {

std::uint64_t MultiplyDivide(std::uint64_t a, std::uint64_t b, std::uint64_t divisor) {
  return absl::Uint128Low64(absl::uint128(a) * b / divisor);
}

}  // namespace

bool ShouldPull(std::string_view policy, bool present) {
  return policy == "Always" || (policy != "Never" && !present);
}

absl::StatusOr<std::uint64_t> BytesToFree(const FileSystemUsage& usage,
                                          const ImageCollection& policy) {
  const std::uint64_t capacity = usage.capacity_bytes;
  if (capacity == 0) return absl::FailedPreconditionError("the image file system has no capacity");
  const std::uint64_t available = std::min(usage.available_bytes, capacity);
  const int used_percent = 100 - static_cast<int>(MultiplyDivide(available, 100, capacity));
  if (used_percent < policy.high_percent) return 0;
  const std::uint64_t wanted = MultiplyDivide(capacity, 100 - policy.low_percent, 100);
  return wanted - std::min(wanted, available);
}

void ImageRecords::Refresh(const std::vector<Image>& images, const std::set<std::string>& in_use,
                           absl::Time now) {
  const Record fresh{.first_seen = started_ == absl::InfiniteFuture() ? absl::InfinitePast() : now};
  started_ = std::min(started_, now);
  const std::map<std::string, Record> known = std::exchange(records_, {});
  for (const Image& image : images) {
    const auto found = known.find(image.id);
    Record& record = records_[image.id] = found == known.end() ? fresh : found->second;
    if (in_use.contains(image.id)) record.last_used = now;
    record.size = image.size_bytes;
    record.kept = image.pinned || in_use.contains(image.id);
  }
}

std::vector<std::string> ImageRecords::Candidates() const {
  std::vector<std::string> ids;
  for (const auto& [id, record] : records_) {
    if (!record.kept) ids.push_back(id);
  }
  std::ranges::sort(ids, {}, [this](const std::string& id) {
    const Record& record = records_.at(id);
    return std::tie(record.last_used, record.first_seen, id);
  });
  return ids;
}

absl::Status ImageRecords::RemoveExpired(absl::Time now, const Remover& remove) {
  absl::Status result;
  for (const std::string& id : Candidates()) {
    const Record& record = records_.at(id);
    if (now - std::max({record.last_used, record.first_seen, started_}) <= policy_.max_age)
      continue;
    const absl::Status removed = remove(id);
    if (removed.ok()) records_.erase(id);
    result.Update(removed);
  }
  return result;
}

absl::Status ImageRecords::Free(std::uint64_t bytes, absl::Time now, const Remover& remove) {
  absl::Status result;
  std::uint64_t freed = 0;
  for (const std::string& id : Candidates()) {
    if (freed >= bytes) break;
    const Record record = records_.at(id);
    if (now - record.first_seen < policy_.min_age || record.last_used >= now) continue;
    const absl::Status removed = remove(id);
    result.Update(removed);
    if (!removed.ok()) continue;
    freed += record.size;
    records_.erase(id);
  }
  if (freed >= bytes) return result;
  return absl::ResourceExhaustedError(Cat("wanted to free ", bytes, " bytes of images, but freed ",
                                          freed, result.ok() ? "" : ": ", result.message()));
}

}  // namespace keelson::node
