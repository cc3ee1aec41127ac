// SPDX-License-Identifier: Apache-2.0
#include "keelson/controller/informer.h"

#include <algorithm>
#include <chrono>

#include "absl/strings/numbers.h"
#include "base/guarded.h"
#include "base/random.h"
#include "base/strings.h"
#include "client/page_trail.h"
#include "controller/cache_state.h"
#include "keelson/meta/errors.h"

namespace keelson {
namespace {

// Up to half as long again, so that many informers do not return to a server all at once.
absl::Duration Jittered(absl::Duration duration) {
  return duration * (1 + static_cast<double>(RandomBelow(500)) / 1000);
}

class RetryPause {
 public:
  void Sleep(const Context& ctx) {
    ctx.Sleep(Jittered(next_)).IgnoreError();
    next_ = std::min(next_ * 2, absl::Seconds(10));
  }

 private:
  absl::Duration next_ = absl::Milliseconds(20);
};

// Whether a watch ended for a cause that says nothing against the version it had reached.
bool CanResumeAfter(const absl::Status& error) {
  return error.ok() || absl::IsUnavailable(error) || IsTooManyRequests(error);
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
      WatchUntilExpired(ctx);
    }
    return absl::OkStatus();
  }

 private:
  absl::Status ListUntilDone(const Context& ctx) {
    RetryPause pause;
    std::int64_t page_size = options_.page_size;
    while (!ctx.done()) {
      absl::Status listed = Guarded([&] { return List(ctx, page_size); });
      if (listed.ok() || ctx.done()) break;
      const bool has_selector = !options_.labels.empty() || !options_.fields.empty();
      if (IsBadRequest(listed) && has_selector && version_.empty()) return listed;
      Report("cannot list", listed);
      // The snapshot did not outlast its pages, and the next one might not either.
      if (IsExpired(listed)) page_size = 0;
      pause.Sleep(ctx);
    }
    return absl::OkStatus();
  }

  // Asks for the newest state, since any other could take the cache back in time.
  absl::Status List(const Context& ctx, std::int64_t page_size) {
    ListOptions request{
        .labels = options_.labels, .fields = options_.fields, .page_size = page_size};
    client_internal::PageTrail trail;
    cache_.BeginList();
    while (true) {
      KEELSON_ASSIGN_OR_RETURN(ObjectList<Object> page, api_.ListPage(ctx, request));
      for (Object& item : page.items) {
        KEELSON_RETURN_IF_ERROR(ctx.status());
        cache_.Put(Trimmed(std::move(item)));
      }
      if (page.continue_token.empty()) {
        cache_.EndList();
        Reach(std::move(page.resource_version));
        return absl::OkStatus();
      }
      KEELSON_RETURN_IF_ERROR(trail.Follow(page.continue_token));
      request.continue_token = std::move(page.continue_token);
    }
  }

  void WatchUntilExpired(const Context& ctx) {
    while (!ctx.done()) {
      const std::string from = version_;
      const absl::Duration timeout = Jittered(options_.watch_timeout);
      const auto start = std::chrono::steady_clock::now();
      const absl::Status ended = Guarded([&] { return Watch(ctx, timeout); });
      const absl::Duration lasted = absl::FromChrono(std::chrono::steady_clock::now() - start);
      if (ctx.done()) return;
      if (!ended.ok()) Report("a watch failed", ended);
      if (version_ != from || (watch_opened_ && lasted >= absl::Seconds(1))) {
        watch_pause_ = RetryPause();
      } else {
        watch_pause_.Sleep(ctx);
      }
      const bool ran_its_course = ended.ok() && lasted >= timeout;
      if (!CanResumeAfter(ended) || (!ran_its_course && MayHaveRestarted(ctx))) return;
    }
  }

  // A server that has lost its data accepts a watch from a version in its future, and then says
  // nothing. The signs of one are that it is away, or that its newest version is older than ours.
  bool MayHaveRestarted(const Context& ctx) const {
    const absl::StatusOr<ObjectList<Object>> page = Guarded([&] {
      return api_.ListPage(ctx.WithTimeout(absl::Seconds(2)),
                           {.fields = options_.fields, .page_size = 1});
    });
    if (!page.ok()) return !IsTooManyRequests(page.status());
    std::uint64_t ours = 0;
    std::uint64_t theirs = 0;
    return absl::SimpleAtoi(version_, &ours) && absl::SimpleAtoi(page->resource_version, &theirs) &&
           theirs < ours;
  }

  absl::Status Watch(const Context& ctx, absl::Duration timeout) {
    const WatchOptions request{.labels = options_.labels,
                               .fields = options_.fields,
                               .resource_version = version_,
                               .bookmarks = true,
                               .timeout = timeout};
    const absl::Duration patience =
        std::min(api_.client().options().timeout, std::max(timeout, absl::Seconds(5)));
    watch_opened_ = false;
    KEELSON_ASSIGN_OR_RETURN(ObjectWatch watch, api_.Watch(ctx.WithTimeout(patience), request));
    watch_opened_ = true;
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
  RetryPause watch_pause_;
  bool watch_opened_ = false;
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
  absl::Status ended = Reflector(api_, options_, state).Run(ctx);
  if (!ended.ok()) state.SetError(ended);
  state.Close();
  return ended;
}

}  // namespace keelson
