// SPDX-License-Identifier: Apache-2.0
#include "keelson/controller/informer.h"

#include <algorithm>
#include <chrono>
#include <optional>

#include "absl/strings/numbers.h"
#include "base/activity.h"
#include "base/guarded.h"
#include "base/random.h"
#include "base/retry_pauses.h"
#include "base/status_code.h"
#include "base/strings.h"
#include "controller/cache_state.h"
#include "controller/failures.h"
#include "controller/stopwatch.h"
#include "keelson/meta/errors.h"

namespace keelson {
namespace {

// Up to half as long again, so that many informers do not return to a server all at once.
absl::Duration Jittered(absl::Duration duration) {
  return duration * (1 + static_cast<double>(RandomBelow(500)) / 1000);
}

constexpr Backoff kInformerBackoff{absl::Milliseconds(30), absl::Seconds(15)};

// Whether both are numbers, and the first is the lower.
bool IsOlderVersion(const std::string& version, const std::string& other) {
  std::uint64_t first = 0;
  std::uint64_t second = 0;
  return absl::SimpleAtoi(version, &first) && absl::SimpleAtoi(other, &second) && first < second;
}

const google::protobuf::Descriptor* DescriptorOf(const google::protobuf::Message* message) {
  return message == nullptr ? nullptr : message->GetDescriptor();
}

// One run of an informer. Its client's transport and dialects are a user's code, and may throw.
class Reflector {
 public:
  Reflector(const ObjectApi& api, const InformerOptions& options, controller::CacheState& cache)
      : api_(api), options_(options), cache_(cache) {}

  absl::Status Run(const Context& ctx) {
    KEELSON_RETURN_IF_ERROR(LabelSelector::Parse(options_.labels).status());
    KEELSON_RETURN_IF_ERROR(FieldSelector::Parse(options_.fields).status());
    while (!ctx.done()) {
      KEELSON_RETURN_IF_ERROR(ListUntilDone(ctx));
      KEELSON_RETURN_IF_ERROR(WatchUntilExpired(ctx));
    }
    return absl::OkStatus();
  }

 private:
  void Pause(const Context& ctx, RetryPauses& pauses) {
    SleepBeforeRetry(ctx, std::min(pauses.Next(), PatienceLeft())).IgnoreError();
  }

  absl::Status ListUntilDone(const Context& ctx) {
    RetryPauses pauses(kInformerBackoff);
    std::int64_t page_size = options_.page_size;
    while (!ctx.done()) {
      absl::Status listed = Guarded([&] { return List(ctx, page_size); });
      if (listed.ok() || ctx.done()) break;
      const bool has_selector = !options_.labels.empty() || !options_.fields.empty();
      if (IsBadRequest(listed) && has_selector && version_.empty()) return listed;
      KEELSON_RETURN_IF_ERROR(Endure("cannot list", listed));
      // The snapshot did not outlast its pages, and the next one might not either.
      if (IsExpired(listed)) page_size = 0;
      Pause(ctx, pauses);
    }
    return absl::OkStatus();
  }

  // Asks for the newest state, since any other could take the cache back in time.
  absl::Status List(const Context& ctx, std::int64_t page_size) {
    const ListOptions request{
        .labels = options_.labels,
        .fields = options_.fields,
        .page_size = page_size,
        .on_unreadable = [this](const UnreadableObject& object) { Note(object); }};
    cache_.BeginList();
    return api_.ForEachPage(ctx, request, [&](ObjectList<Object> page) -> absl::Status {
      for (Object& item : page.items) {
        KEELSON_RETURN_IF_ERROR(ctx.status());
        cache_.Put(Trimmed(std::move(item)));
      }
      if (page.continue_token.empty()) {
        cache_.EndList();
        Reach(std::move(page.resource_version));
      }
      return absl::OkStatus();
    });
  }

  absl::Status WatchUntilExpired(const Context& ctx) {
    while (!ctx.done()) {
      const std::string from = version_;
      const absl::Duration timeout = Jittered(options_.watch_timeout);
      const auto start = std::chrono::steady_clock::now();
      const absl::Status ended = Guarded([&] { return Watch(ctx, timeout); });
      const absl::Duration lasted = absl::FromChrono(std::chrono::steady_clock::now() - start);
      if (ctx.done()) break;
      if (!ended.ok()) KEELSON_RETURN_IF_ERROR(Endure("cannot watch", ended));
      if (version_ != from || (watch_opened_ && lasted >= absl::Seconds(1))) {
        watch_pauses_.Reset();
      } else {
        Pause(ctx, watch_pauses_);
      }
      const bool ran_its_course = ended.ok() && lasted >= timeout;
      if (!ran_its_course && !CanResumeAfter(ctx, ended)) break;
    }
    return absl::OkStatus();
  }

  // Waits for the server to answer again.
  bool CanResumeAfter(const Context& ctx, const absl::Status& ended) {
    if (IsExpired(ended) || controller::IsRefusal(ended)) return false;
    // Any other end could be the same at each try from this version, unless an outage explains it.
    bool explained = ended.ok() || controller::IsOutage(ended);
    const ListOptions request{.labels = options_.labels,
                              .fields = options_.fields,
                              .page_size = 10,
                              .on_unreadable = [](const UnreadableObject&) {}};
    for (RetryPauses pauses(kInformerBackoff); !ctx.done(); pauses.Sleep(ctx).IgnoreError()) {
      const absl::StatusOr<ObjectList<Object>> sample =
          Guarded([&] { return api_.ListPage(ctx.WithTimeout(absl::Seconds(10)), request); });
      if (sample.ok()) return explained && ContinuesCache(*sample);
      const absl::Status& error = sample.status();
      if (ctx.done() || !(controller::IsOutage(error) || absl::IsInternal(error))) break;
      Report("cannot resume a watch", error);
      explained = true;
    }
    return false;
  }

  // A server that has lost its data accepts a watch from any version, and what it then says does
  // not fit the cache. Its versions alone do not show that, as they may have caught up with ours.
  bool ContinuesCache(const ObjectList<Object>& sample) const {
    if (IsOlderVersion(sample.resource_version, version_)) return false;
    bool proven = cache_.size() == 0 && sample.continue_token.empty();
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

  absl::Status Watch(const Context& ctx, absl::Duration timeout) {
    const WatchOptions request{.labels = options_.labels,
                               .fields = options_.fields,
                               .resource_version = version_,
                               .bookmarks = true,
                               .timeout = timeout,
                               .on_unreadable = [this](const UnreadableObject& object) {
                                 Note(object);
                                 if (!object.resource_version.empty())
                                   Reach(object.resource_version);
                               }};
    const absl::Duration patience =
        std::min(api_.client().options().timeout, std::max(timeout, absl::Seconds(5)));
    watch_opened_ = false;
    KEELSON_ASSIGN_OR_RETURN(ObjectWatch watch, api_.Watch(ctx.WithTimeout(patience), request));
    watch_opened_ = true;
    refused_.reset();
    while (!ctx.done()) {
      KEELSON_ASSIGN_OR_RETURN(auto event, watch.Next(ctx));
      if (!event) break;
      Take(*std::move(event));
    }
    return absl::OkStatus();
  }

  void Take(WatchEvent<Object> event) {
    std::string version = event.object.metadata().resource_version();
    if (event.type == EventType::kDeleted) {
      cache_.Remove(Trimmed(std::move(event.object)));
    } else if (event.type != EventType::kBookmark) {
      cache_.Put(Trimmed(std::move(event.object)));
    }
    if (!version.empty()) Reach(std::move(version));
  }

  void Note(const UnreadableObject& object) {
    if (!cache_.Note(object) || object.deleted) return;
    api_.client().options().logger.Log(LogLevel::kError, "an object cannot be decoded",
                                       {{"error", ToStd(object.error.message())}});
  }

  void Reach(std::string version) {
    version_ = std::move(version);
    cache_.Reach(version_);
  }

  std::shared_ptr<const Object> Trimmed(Object object) {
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

  // Reports a failed request. Fails if refusals have gone on for too long.
  absl::Status Endure(std::string_view what, const absl::Status& error) {
    Report(what, error);
    const bool passing = controller::IsOutage(error) || IsExpired(error);
    if (passing || (!version_.empty() && !controller::IsRefusal(error))) {
      refused_.reset();
      return absl::OkStatus();
    }
    if (!refused_) refused_.emplace(SystemClock());
    if (PatienceLeft() > absl::ZeroDuration()) return absl::OkStatus();
    return Explained(Cat(what, " for ", absl::FormatDuration(options_.refusal_timeout),
                         IsNotFound(error) ? " (is its CRD installed?)" : ""),
                     error);
  }

  absl::Duration PatienceLeft() const {
    return refused_ ? options_.refusal_timeout - refused_->Elapsed() : absl::InfiniteDuration();
  }

  void Report(std::string_view what, const absl::Status& error) {
    cache_.SetError(error);
    api_.client().options().logger.Log(
        IsExpired(error) ? LogLevel::kDebug : LogLevel::kWarning, what,
        {{"resource", api_.kind().group_resource().ToString()}, {"error", ToStd(error.message())}});
  }

  const ObjectApi& api_;
  const InformerOptions& options_;
  controller::CacheState& cache_;
  std::string version_;
  // Outlives a list, so that a server that lists but will not watch is not hammered.
  RetryPauses watch_pauses_{kInformerBackoff};
  bool watch_opened_ = false;
  // Since the first of the refusals in a row. A list that succeeds does not end them: a watch does.
  std::optional<controller::Stopwatch> refused_;
};

}  // namespace

void DropManagedFields(Object& object) {
  if (ObjectMeta* metadata = object.mutable_metadata()) metadata->clear_managed_fields();
}

void KeepOnlyMetadata(Object& object) {
  DropManagedFields(object);
  if (auto* unstructured = object.TryAs<Unstructured>()) {
    unstructured->mutable_content() = Value::Map();
  } else if (ObjectMeta* metadata = object.mutable_metadata()) {
    ObjectMeta kept = std::move(*metadata);
    object.mutable_message()->Clear();
    *object.mutable_metadata() = std::move(kept);
  }
}

ObjectInformer::ObjectInformer(ObjectApi api, InformerOptions options)
    : api_(std::move(api)),
      options_(std::move(options)),
      cache_(std::make_shared<controller::CacheState>(api_.kind().group_resource(),
                                                      api_.client().options().logger)) {}

absl::Status ObjectInformer::Run(const Context& ctx) const {
  controller::CacheState& state = *cache_.state_;
  if (!state.Open()) return absl::FailedPreconditionError("an informer can be run only once");
  const Activity::Scope scope(*api_.client().options().clock);
  absl::Status ended = Reflector(api_, options_, state).Run(ctx);
  if (!ended.ok()) state.SetError(ended);
  state.Close();
  return ended;
}

}  // namespace keelson
