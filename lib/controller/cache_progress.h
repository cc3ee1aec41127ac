// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "keelson/meta/identifiers.h"

namespace keelson::controller {

// Nothing if it is no number.
std::optional<std::uint64_t> VersionNumber(std::string_view resource_version);

// How far each part of a cache has come. A part is what one watch feeds: a namespace, or all of
// them. In the questions, an empty namespace means every part. Guarded by its cache's mutex.
class CacheProgress {
 public:
  // `namespaces` are in order and differ. An empty one stands alone, for all.
  CacheProgress(GroupResource resource, const std::vector<std::string>& namespaces);

  std::size_t parts() const { return parts_.size(); }
  const std::string& namespace_of(std::size_t part) const { return parts_[part].namespace_; }

  bool Watches(std::string_view namespace_name) const { return !In(namespace_name).empty(); }
  bool confined() const { return !parts_.front().namespace_.empty(); }
  absl::Status NotWatched(std::string_view namespace_name) const;
  absl::Status CheckSynced(std::string_view namespace_name) const;
  // The lowest of the parts' versions.
  std::uint64_t version() const;
  bool HasReached(std::string_view namespace_name, std::uint64_t version) const;
  // "the informer of RESOURCE `what`", and what holds it up.
  absl::Status Explain(absl::StatusCode code, std::string_view what,
                       std::string_view namespace_name) const;

  void Reach(std::size_t part, std::string_view resource_version);
  void SetError(std::size_t part, absl::Status error);
  // A watch of a quiet namespace stays behind the others until its next bookmark. So that a wait
  // for a write need not wait for that, the part of an object's version is known from Hold until
  // a good while after Release.
  void Hold(std::size_t part, std::string_view resource_version);
  void Release(std::string_view resource_version);

 private:
  struct Part {
    std::string namespace_;
    std::uint64_t version = 0;
    bool synced = false;
    absl::Status last_error;
  };

  std::span<const Part> In(std::string_view namespace_name) const;

  const GroupResource resource_;
  std::vector<Part> parts_;
  std::map<std::uint64_t, std::size_t> origins_;
  std::deque<std::uint64_t> released_;
};

}  // namespace keelson::controller
