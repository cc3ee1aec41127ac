// SPDX-License-Identifier: Apache-2.0
#include "controller/cache_feed.h"

#include <cstdint>
#include <span>
#include <utility>

#include "base/guarded.h"
#include "base/strings.h"
#include "controller/failures.h"

namespace keelson::controller {
namespace {

// Whether both are numbers, and the first is the lower.
bool IsOlderVersion(const std::string& version, const std::string& other) {
  const auto first = VersionNumber(version);
  const auto second = VersionNumber(other);
  return first && second && *first < *second;
}

const google::protobuf::Descriptor* DescriptorOf(const google::protobuf::Message* message) {
  return message == nullptr ? nullptr : message->GetDescriptor();
}

}  // namespace

CacheFeed::CacheFeed(ObjectApi api, const InformerOptions& options, CacheState& cache,
                     std::size_t part, std::stop_token ending)
    : api_(std::move(api)),
      options_(options),
      cache_(cache),
      part_(part),
      ending_(std::move(ending)),
      metrics_(api_) {}

void CacheFeed::BeginList() {
  listing_ = true;
  cache_.BeginList(part_);
}

void CacheFeed::Put(Object object) { cache_.Put(part_, Trimmed(std::move(object))); }

void CacheFeed::EndList(std::string version, bool streamed) {
  listing_ = false;
  cache_.EndList(part_);
  metrics_.CountList(streamed);
  Reach(std::move(version));
}

void CacheFeed::Take(WatchEvent<Object> event) {
  std::string version = event.object.metadata().resource_version();
  if (event.type == EventType::kDeleted) {
    cache_.Remove(part_, Trimmed(std::move(event.object)));
  } else if (event.type != EventType::kBookmark) {
    Put(std::move(event.object));
  }
  if (!version.empty()) Reach(std::move(version));
}

void CacheFeed::TakeUnreadable(const UnreadableObject& object) {
  if (cache_.Note(part_, object) && !object.deleted) {
    metrics_.CountError();
    api_.client().options().logger.Log(LogLevel::kError, "an object cannot be decoded",
                                       {{"error", ToStd(object.error.message())}});
  }
  if (!listing_ && !object.resource_version.empty()) Reach(object.resource_version);
}

// A server that has lost its data accepts a watch from any version, and what it then says does
// not fit the cache. Its versions alone do not show that, as they may have caught up with ours.
bool CacheFeed::IsContinuedBy(const ObjectList<Object>& sample) const {
  if (IsOlderVersion(sample.resource_version, version_)) return false;
  bool proven = cache_.size(part_) == 0 && sample.continue_token.empty();
  for (const Object& item : sample.items) {
    const ObjectMeta& theirs = item.metadata();
    const auto ours = cache_.Get(KeyOf(theirs)).value_or(nullptr);
    const bool same = ours != nullptr && ours->metadata().uid() == theirs.uid();
    const bool changed_since = IsOlderVersion(version_, theirs.resource_version());
    if (!changed_since &&
        !(same && ours->metadata().resource_version() == theirs.resource_version())) {
      return false;
    }
    proven |= same;
  }
  return proven;
}

void CacheFeed::Report(std::string_view what, const absl::Status& error, LogLevel level) {
  if (ending_.stop_requested() && IsFarewell(error)) return;
  cache_.SetError(part_, error);
  metrics_.CountError();
  Log(level, what, {"error", ToStd(error.message())});
}

void CacheFeed::Log(LogLevel level, std::string_view message, LogField detail) const {
  const std::string resource = api_.kind().group_resource().ToString();
  const LogField fields[] = {{"namespace", api_.namespace_name()}, {"resource", resource}, detail};
  api_.client().options().logger.Log(
      LogRecord{level, message, std::span(fields).subspan(api_.namespace_name().empty() ? 1 : 0)});
}

void CacheFeed::Reach(std::string version) {
  version_ = std::move(version);
  metrics_.ShowSynced(cache_.size(part_));
  cache_.Reach(part_, version_);
}

std::shared_ptr<const Object> CacheFeed::Trimmed(Object object) {
  if (!options_.transform) return std::make_shared<const Object>(std::move(object));
  ObjectMeta identity;
  identity.set_name(object.metadata().name());
  identity.set_uid(object.metadata().uid());
  identity.set_resource_version(object.metadata().resource_version());
  if (!object.metadata().namespace_().empty()) {
    identity.set_namespace_(object.metadata().namespace_());
  }
  const absl::Status trimmed = Guarded([&] { options_.transform(object); });
  if (!trimmed.ok()) Report("an informer's transform failed", trimmed);
  if (object.empty() || DescriptorOf(object.message()) != DescriptorOf(api_.kind().prototype)) {
    object = api_.kind().New();
  }
  object.mutable_metadata()->clear_namespace_();
  object.mutable_metadata()->MergeFrom(identity);
  // A message keeps the memory of the fields that are cleared, and a copy of it does not.
  return std::make_shared<const Object>(std::as_const(object));
}

}  // namespace keelson::controller
