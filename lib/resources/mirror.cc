// SPDX-License-Identifier: Apache-2.0
#include "resources/mirror.h"

#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "resources/catalog.h"

namespace keelson::resources {

absl::StatusOr<Mirror::ObjectPtr> Mirror::Find(const Context& ctx, const ObjectKey& key) {
  const std::lock_guard lock(mutex_);
  KEELSON_RETURN_IF_ERROR(CatchUp(ctx));
  const auto found = objects_.find(key);
  return found == objects_.end() ? nullptr : found->second;
}

absl::StatusOr<std::vector<Mirror::ObjectPtr>> Mirror::List(const Context& ctx,
                                                            const std::string& namespace_name) {
  const std::lock_guard lock(mutex_);
  KEELSON_RETURN_IF_ERROR(CatchUp(ctx));
  std::vector<ObjectPtr> result;
  for (auto at = objects_.lower_bound({namespace_name, ""});
       at != objects_.end() && at->first.namespace_ == namespace_name; ++at) {
    result.push_back(at->second);
  }
  return result;
}

absl::Status Mirror::CatchUp(const Context& ctx) {
  absl::Status status = ReadChanges(ctx);
  if (IsExpired(status)) {
    watch_.reset();
    status = ReadChanges(ctx);
  }
  if (!status.ok()) watch_.reset();
  return status;
}

absl::Status Mirror::ReadChanges(const Context& ctx) {
  if (watch_ == nullptr) {
    objects_.clear();
    KEELSON_ASSIGN_OR_RETURN(watch_, store_->OpenWatch(SystemCall(ctx), {}));
    watch_->Start([] {});
  }
  for (bool more = true; more;) {
    KEELSON_ASSIGN_OR_RETURN(const rest::Watch::Batch batch, watch_->Read(ctx, 1024));
    more = batch.more;
    for (const rest::Event& event : batch.events) {
      KEELSON_ASSIGN_OR_RETURN(ObjectPtr object, event.object.object());
      ObjectKey key{object->metadata().namespace_(), object->metadata().name()};
      if (event.type == EventType::kDeleted) {
        objects_.erase(key);
      } else {
        objects_[std::move(key)] = std::move(object);
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace keelson::resources
