// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <openssl/sha.h>

#include <array>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "keelson/aggregated/aggregated.h"
#include "keelson/base/status_macros.h"

namespace keelson::aggregated {

// The cluster's latest answers, each under a digest of its question, so that a long question takes
// no more room and no token is kept. Failures are not kept. Thread-safe.
template <typename Answer>
class ReviewCache {
 public:
  ReviewCache(const AggregatedOptions& options, std::shared_ptr<Clock> clock)
      : lifetime_(options.review_lifetime),
        capacity_(options.max_reviews_kept),
        clock_(std::move(clock)) {}

  absl::StatusOr<Answer> Get(std::string_view question,
                             absl::FunctionRef<absl::StatusOr<Answer>()> ask) {
    Digest digest{};
    SHA256(reinterpret_cast<const unsigned char*>(question.data()), question.size(), digest.data());
    const absl::Time now = clock_->Now();
    if (std::optional<Answer> known = Recall(digest, now)) return *std::move(known);
    KEELSON_ASSIGN_OR_RETURN(Answer answer, ask());
    Keep({digest, now, answer});
    return answer;
  }

 private:
  using Digest = std::array<unsigned char, SHA256_DIGEST_LENGTH>;
  struct Entry {
    Digest digest;
    absl::Time asked;
    Answer answer;
  };

  std::optional<Answer> Recall(const Digest& digest, absl::Time now) {
    const std::lock_guard lock(mutex_);
    const auto found = index_.find(digest);
    if (found == index_.end()) return std::nullopt;
    const absl::Duration age = now - found->second->asked;
    if (absl::AbsDuration(age) >= lifetime_) return std::nullopt;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->answer;
  }

  void Keep(Entry entry) {
    const std::lock_guard lock(mutex_);
    if (const auto old = index_.find(entry.digest); old != index_.end())
      entries_.erase(old->second);
    entries_.push_front(std::move(entry));
    index_[entries_.front().digest] = entries_.begin();
    if (entries_.size() <= capacity_) return;
    index_.erase(entries_.back().digest);
    entries_.pop_back();
  }

  const absl::Duration lifetime_;
  const std::size_t capacity_;
  const std::shared_ptr<Clock> clock_;
  std::mutex mutex_;
  std::list<Entry> entries_;  // The most recently used first.
  std::map<Digest, typename std::list<Entry>::iterator> index_;
};

}  // namespace keelson::aggregated
