// SPDX-License-Identifier: Apache-2.0
#include "controlplane/storage_feed.h"

#include <map>
#include <set>
#include <utility>

#include "absl/functional/function_ref.h"
#include "base/wakeup.h"
#include "keelson/base/status_macros.h"
#include "keelson/crd/removed_kinds.h"
#include "keelson/runtime/encoding.h"

namespace keelson::controlplane {
namespace {

constexpr std::size_t kRecordsPerRead = 512;

// Shows `see` the object in a record, and passes over what is none, such as a bitmap of ports.
void Tell(const Record& record, absl::FunctionRef<void(const GroupKind&, const ObjectMeta&)> see) {
  const Format format = DetectFormat(record.value);
  if (format == Format::kYaml) return;
  const absl::StatusOr<GroupVersionKind> gvk = PeekKind(record.value, format);
  const absl::StatusOr<Object> object =
      Decode(record.value, format, KindOf<meta::v1::PartialObjectMetadata>());
  if (!gvk.ok() || !object.ok() || object->metadata().uid().empty()) return;
  see(gvk->group_kind(), object->metadata());
}

// The owners that went with their CRD while no feed ran.
class LostOwners {
 public:
  explicit LostOwners(std::map<GroupKind, RecordPtr> notes) : notes_(std::move(notes)) {}

  void Consider(const Record& record, const ObjectMeta& dependent) {
    for (const meta::v1::OwnerReference& owner : dependent.owner_references()) {
      const GroupKind kind = GroupVersionKind::From(owner.api_version(), owner.kind()).group_kind();
      const auto note = notes_.find(kind);
      if (note != notes_.end() && record.created < note->second->modified)
        uids_[kind].insert(owner.uid());
    }
  }

  // Once every object has been considered. A note that stays is dropped at a later start.
  void Report(const Context& ctx, Storage& storage, MetadataObserver& observer) {
    for (const auto& [kind, note] : notes_) {
      if (!uids_.contains(kind)) storage.Delete(ctx, note->key, note->modified).IgnoreError();
      for (const std::string& uid : uids_[kind]) {
        ObjectMeta owner;
        owner.set_uid(uid);
        observer.Removed(kind, owner);
      }
    }
  }

 private:
  const std::map<GroupKind, RecordPtr> notes_;
  std::map<GroupKind, std::set<std::string>> uids_;
};

// Returns the revision of the snapshot.
absl::StatusOr<Revision> TellAll(const Context& ctx, Storage& storage, const std::string& prefix,
                                 MetadataObserver& observer) {
  Storage::RangeOptions range{.prefix = prefix, .limit = kRecordsPerRead};
  KEELSON_ASSIGN_OR_RETURN(Storage::Page page, storage.Range(ctx, range));
  // After the snapshot is fixed, so that none in it is missed.
  KEELSON_ASSIGN_OR_RETURN(auto notes, ReadRemovedKinds(ctx, storage, prefix));
  std::erase_if(notes, [&](const auto& note) { return note.second->created > page.revision; });
  LostOwners lost(std::move(notes));
  while (true) {
    for (const RecordPtr& record : page.records) {
      KEELSON_RETURN_IF_ERROR(ctx.status());
      Tell(*record, [&](const GroupKind& kind, const ObjectMeta& metadata) {
        observer.Changed(kind, metadata);
        lost.Consider(*record, metadata);
      });
    }
    if (page.remaining == 0) break;
    range.revision = page.revision;
    range.start = page.records.back()->key + '\0';
    KEELSON_ASSIGN_OR_RETURN(page, storage.Range(ctx, range));
  }
  lost.Report(ctx, storage, observer);
  return page.revision;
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
        Tell(*change.after, [&](const auto&... object) { observer.Changed(object...); });
      } else {
        Tell(*change.before, [&](const auto&... object) { observer.Removed(object...); });
      }
    }
    more = batch.more;
  }
  return absl::OkStatus();
}

}  // namespace

MetadataFeed StorageFeed(std::shared_ptr<Storage> storage, std::string key_root) {
  return [store = std::move(storage), prefix = std::move(key_root)](const Context& ctx,
                                                                    MetadataObserver& observer) {
    return Follow(ctx, *store, prefix, observer);
  };
}

}  // namespace keelson::controlplane
