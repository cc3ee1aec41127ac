// SPDX-License-Identifier: Apache-2.0
#include "controller/cache_progress.h"

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "base/strings.h"

namespace keelson::controller {
namespace {

constexpr std::size_t kMaxReleasedVersions = 4096;

}  // namespace

std::optional<std::uint64_t> VersionNumber(std::string_view resource_version) {
  std::uint64_t version = 0;
  if (!absl::SimpleAtoi(ToAbsl(resource_version), &version)) return std::nullopt;
  return version;
}

CacheProgress::CacheProgress(GroupResource resource, const std::vector<std::string>& namespaces)
    : resource_(std::move(resource)) {
  parts_.reserve(namespaces.size());
  for (const std::string& name : namespaces) parts_.push_back({.namespace_ = name});
}

std::span<const CacheProgress::Part> CacheProgress::In(std::string_view namespace_name) const {
  if (namespace_name.empty() || !confined()) return parts_;
  const auto found = std::partition_point(parts_.begin(), parts_.end(), [&](const Part& part) {
    return part.namespace_ < namespace_name;
  });
  if (found == parts_.end() || found->namespace_ != namespace_name) return {};
  return {&*found, 1};
}

absl::Status CacheProgress::NotWatched(std::string_view namespace_name) const {
  std::string watched;
  for (const Part& part : parts_) Append(watched, watched.empty() ? "" : ", ", part.namespace_);
  return absl::FailedPreconditionError(Cat("the informer of ", resource_.ToString(),
                                           " does not watch the namespace ", Quote(namespace_name),
                                           ", only: ", Abbreviate(watched)));
}

absl::Status CacheProgress::CheckSynced(std::string_view namespace_name) const {
  if (!Watches(namespace_name)) return NotWatched(namespace_name);
  if (HasReached(namespace_name, 0)) return absl::OkStatus();
  return Explain(absl::StatusCode::kUnavailable, "has not finished its first list", namespace_name);
}

std::uint64_t CacheProgress::version() const {
  return std::ranges::min_element(parts_, {}, &Part::version)->version;
}

bool CacheProgress::HasReached(std::string_view namespace_name, std::uint64_t version) const {
  const auto origin = namespace_name.empty() ? origins_.find(version) : origins_.end();
  for (const Part& part : In(namespace_name)) {
    const bool concerned = origin == origins_.end() || &part == &parts_[origin->second];
    if (!part.synced || (concerned && part.version < version)) return false;
  }
  return true;
}

absl::Status CacheProgress::Explain(absl::StatusCode code, std::string_view what,
                                    std::string_view namespace_name) const {
  const Part* worst = nullptr;
  int worst_rank = 0;
  for (const Part& part : In(namespace_name)) {
    const int rank = (part.synced ? 0 : 2) + (part.last_error.ok() ? 0 : 1);
    if (rank > worst_rank) worst = &part;
    worst_rank = std::max(worst_rank, rank);
  }
  std::string text = Cat("the informer of ", resource_.ToString(), " ", what);
  if (worst == nullptr) return {code, text};
  if (parts() > 1) Append(text, ", in the namespace ", Quote(worst->namespace_));
  if (!worst->last_error.ok()) Append(text, ": ", worst->last_error.message());
  return {code, text};
}

void CacheProgress::Reach(std::size_t part, std::string_view resource_version) {
  Part& reached = parts_[part];
  reached.version = VersionNumber(resource_version).value_or(reached.version);
  reached.synced = true;
  reached.last_error = absl::OkStatus();
}

void CacheProgress::SetError(std::size_t part, absl::Status error) {
  parts_[part].last_error = std::move(error);
}

void CacheProgress::Hold(std::size_t part, std::string_view resource_version) {
  if (parts() == 1) return;
  if (const auto version = VersionNumber(resource_version)) origins_[*version] = part;
}

void CacheProgress::Release(std::string_view resource_version) {
  if (parts() == 1) return;
  if (const auto version = VersionNumber(resource_version)) released_.push_back(*version);
  if (released_.size() <= kMaxReleasedVersions) return;
  origins_.erase(released_.front());
  released_.pop_front();
}

}  // namespace keelson::controller
