// SPDX-License-Identifier: Apache-2.0
#include "controlplane/storage_feed.h"

#include <utility>

#include "base/wakeup.h"
#include "keelson/base/status_macros.h"
#include "keelson/runtime/encoding.h"

namespace keelson::controlplane {
namespace {

constexpr std::size_t kRecordsPerRead = 512;

using Notice = void (MetadataObserver::*)(const GroupKind&, const ObjectMeta&);

// Passes over what is no object, such as a bitmap of ports.
void Tell(MetadataObserver& observer, Notice notice, const Record& record) {
  const Format format = DetectFormat(record.value);
  if (format == Format::kYaml) return;
  const absl::StatusOr<GroupVersionKind> gvk = PeekKind(record.value, format);
  const absl::StatusOr<Object> object =
      Decode(record.value, format, KindOf<meta::v1::PartialObjectMetadata>());
  if (!gvk.ok() || !object.ok() || object->metadata().uid().empty()) return;
  (observer.*notice)(gvk->group_kind(), object->metadata());
}

// Returns the revision of the snapshot.
absl::StatusOr<Revision> TellAll(const Context& ctx, Storage& storage, const std::string& prefix,
                                 MetadataObserver& observer) {
  Storage::RangeOptions range{.prefix = prefix, .limit = kRecordsPerRead};
  while (true) {
    KEELSON_ASSIGN_OR_RETURN(const Storage::Page page, storage.Range(ctx, range));
    for (const RecordPtr& record : page.records) {
      KEELSON_RETURN_IF_ERROR(ctx.status());
      Tell(observer, &MetadataObserver::Changed, *record);
    }
    if (page.remaining == 0) return page.revision;
    range.revision = page.revision;
    range.start = page.records.back()->key + '\0';
  }
}

absl::Status Follow(const Context& ctx, Storage& storage, const std::string& prefix,
                    MetadataObserver& observer) {
  KEELSON_ASSIGN_OR_RETURN(const Revision start, TellAll(ctx, storage, prefix, observer));
  observer.Synced();
  const std::shared_ptr<Clock> real = SystemClock();
  Wakeup wakeup;
  const auto watch = storage.Watch(prefix, start, [&wakeup] { wakeup.Notify(); });
  for (bool more = true; more ? !ctx.done() : wakeup.Wait(ctx, *real);) {
    KEELSON_ASSIGN_OR_RETURN(const auto batch, watch->Read(ctx, {.limit = kRecordsPerRead}));
    for (const auto& change : batch.changes) {
      if (change.after != nullptr) {
        Tell(observer, &MetadataObserver::Changed, *change.after);
      } else {
        Tell(observer, &MetadataObserver::Removed, *change.before);
      }
    }
    more = batch.more;
  }
  return absl::OkStatus();
}

}  // namespace

MetadataFeed StorageFeed(std::shared_ptr<Storage> storage, std::string key_prefix) {
  if (!key_prefix.ends_with('/')) key_prefix += '/';
  return [store = std::move(storage), prefix = std::move(key_prefix)](const Context& ctx,
                                                                      MetadataObserver& observer) {
    return Follow(ctx, *store, prefix, observer);
  };
}

}  // namespace keelson::controlplane
