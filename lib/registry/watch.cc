// SPDX-License-Identifier: Apache-2.0
#include "registry/watch.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "keelson/base/status_macros.h"
#include "registry/failures.h"
#include "registry/read.h"

namespace keelson::registry {
namespace {

// Gives the initial events, if any, and then the changes: from the cache, or from a StorageWatch
// of its own for as long as it is further behind than the cache remembers.
class CacheWatch final : public rest::Watch {
 public:
  CacheWatch(std::shared_ptr<WatchCache> cache, VersionPtr in, Filter filter, Revision after)
      : cache_(std::move(cache)),
        in_(std::move(in)),
        subscriber_{.filter = std::move(filter), .position = after} {}

  ~CacheWatch() override {
    if (subscriber_.wake) cache_->Unsubscribe(subscriber_);
  }

  void BeginWith(std::vector<EntryPtr> entries, bool mark_end) {
    initial_ = std::move(entries);
    std::ranges::reverse(initial_);
    mark_end_ = mark_end;
  }

  void FailWith(absl::Status error) { failure_ = std::move(error); }

  void Start(std::function<void()> wake) override {
    subscriber_.wake = wake ? std::move(wake) : [] {};
    cache_->Subscribe(subscriber_);
    subscriber_.wake();
  }

  absl::StatusOr<Batch> Read(const Context& ctx, std::size_t limit) override {
    KEELSON_RETURN_IF_ERROR(failure_);
    limit = std::max<std::size_t>(limit, 1);
    absl::StatusOr<Batch> batch =
        Guarded(LogThrown{cache_->stored().logger()}, [&]() -> absl::StatusOr<Batch> {
          if (beginning()) return ReadInitial(limit);
          return ReadChanges(ctx, limit);
        });
    failure_ = batch.status();
    return batch;
  }

  std::optional<rest::Event> Bookmark() override {
    if (beginning() || !failure_.ok()) return std::nullopt;
    return MakeBookmark(/*ends_initial_events=*/false);
  }

 private:
  bool beginning() const { return !initial_.empty() || mark_end_; }

  rest::Event MakeBookmark(bool ends_initial_events) const {
    Object object = (in_ ? in_->kind : cache_->stored().kind()).New();
    ObjectMeta& metadata = *object.mutable_metadata();
    cache_->stored().versioner().UpdateObject(metadata, {cache_->PositionOf(subscriber_)});
    if (ends_initial_events)
      (*metadata.mutable_annotations())["k8s.io/initial-events-end"] = "true";
    return {EventType::kBookmark, SharedObject(std::move(object))};
  }

  Batch ReadInitial(std::size_t limit) {
    Batch batch{.more = true};
    for (; !initial_.empty() && batch.events.size() < limit; initial_.pop_back()) {
      batch.events.push_back({EventType::kAdded, initial_.back()->object()});
    }
    if (!initial_.empty()) return batch;
    initial_.shrink_to_fit();
    if (std::exchange(mark_end_, false)) {
      batch.events.push_back(MakeBookmark(/*ends_initial_events=*/true));
    }
    return batch;
  }

  absl::StatusOr<Batch> ReadChanges(const Context& ctx, std::size_t limit) {
    // Whoever retired the store may just have deleted its objects, and watchers must see that.
    if (cache_->retired() && !last_) {
      KEELSON_ASSIGN_OR_RETURN(last_, cache_->Refresh(ctx));
    }
    std::optional<WatchCache::Changes> changes = cache_->Next(subscriber_, limit);
    if (changes) {
      backlog_.reset();
    } else {
      KEELSON_ASSIGN_OR_RETURN(changes, ReadBacklog(ctx, limit));
    }
    KEELSON_RETURN_IF_ERROR(subscriber_.filter.Prepare(ctx, changes->transitions));
    Batch batch{.more = changes->more};
    batch.events.reserve(changes->transitions.size());
    for (const TransitionPtr& change : changes->transitions) {
      KEELSON_RETURN_IF_ERROR(AddEvent(*change, batch.events));
    }
    if (last_) {
      batch.ended = !batch.more || cache_->PositionOf(subscriber_) >= *last_;
      batch.more = !batch.ended;
    }
    return batch;
  }

  absl::StatusOr<WatchCache::Changes> ReadBacklog(const Context& ctx, std::size_t limit) {
    const Revision position = cache_->PositionOf(subscriber_);
    if (backlog_ == nullptr) {
      backlog_ = cache_->storage().Watch(subscriber_.filter.prefix(), position, subscriber_.wake);
    }
    KEELSON_ASSIGN_OR_RETURN(StorageWatch::Batch read,
                             backlog_->Read(ctx, {.limit = limit, .fresh = true}));
    cache_->Skip(subscriber_, read.through);
    // After any progress, the next read must find out whether the cache can take over.
    WatchCache::Changes changes{.more = read.more || read.through > position};
    for (Change& change : read.changes) {
      changes.transitions.push_back(
          std::make_shared<Transition>(change.revision, cache_->EntryFor(std::move(change.before)),
                                       cache_->EntryFor(std::move(change.after))));
    }
    return changes;
  }

  absl::Status AddEvent(const Transition& change, std::vector<rest::Event>& events) const {
    const Filter& filter = subscriber_.filter;
    KEELSON_ASSIGN_OR_RETURN(const bool matches, filter.Matches(change.after()));
    bool matched = change.before() != nullptr;
    if (!matches || filter.selective()) {
      KEELSON_ASSIGN_OR_RETURN(matched, filter.Matches(change.before()));
    }
    if (matches) {
      events.push_back(
          {matched ? EventType::kModified : EventType::kAdded, change.after()->object()});
    } else if (matched) {
      events.push_back({EventType::kDeleted, change.Departed(cache_->stored())});
    }
    return absl::OkStatus();
  }

  const std::shared_ptr<WatchCache> cache_;
  const VersionPtr in_;
  Subscriber subscriber_;
  std::vector<EntryPtr> initial_;  // Those still to send, the next one last.
  bool mark_end_ = false;
  std::unique_ptr<StorageWatch> backlog_;
  std::optional<Revision> last_;  // Where it ends, once the store is retired.
  absl::Status failure_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<rest::Watch>> OpenCacheWatch(std::shared_ptr<WatchCache> cache,
                                                            const VersionPtr& in,
                                                            const rest::Call& call,
                                                            const rest::WatchOptions& options) {
  KEELSON_ASSIGN_OR_RETURN(
      Filter filter, Filter::Create(cache->stored(), in, call, options.labels, options.fields));
  KEELSON_ASSIGN_OR_RETURN(const Revision version, ParseVersion(options.resource_version));
  KEELSON_ASSIGN_OR_RETURN(const Revision current, cache->Refresh(call.ctx));
  if (!options.send_initial_events.value_or(version == 0)) {
    return std::make_unique<CacheWatch>(std::move(cache), in, std::move(filter),
                                        version == 0 ? current : version);
  }
  KEELSON_ASSIGN_OR_RETURN(WatchCache::Slice state,
                           Select(*cache, call.ctx, filter, {.prefix = filter.prefix()}));
  auto watch =
      std::make_unique<CacheWatch>(std::move(cache), in, std::move(filter), state.revision);
  watch->BeginWith(std::move(state.entries), options.send_initial_events && options.bookmarks);
  // Kubernetes reports this one inside the stream.
  if (version > current) watch->FailWith(TooLargeVersionError(version, current));
  return watch;
}

}  // namespace keelson::registry
