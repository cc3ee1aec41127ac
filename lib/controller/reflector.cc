// SPDX-License-Identifier: Apache-2.0
#include "controller/reflector.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/guarded.h"
#include "base/random.h"
#include "base/retry_pauses.h"
#include "base/simulated.h"
#include "base/status_code.h"
#include "base/strings.h"
#include "controller/failures.h"
#include "controller/stopwatch.h"
#include "controller/streaming_list.h"
#include "keelson/meta/errors.h"

namespace keelson::controller {
namespace {

// Up to half as long again, so that many informers do not return to a server all at once.
absl::Duration Jittered(absl::Duration duration) {
  return duration * (1 + static_cast<double>(RandomBelow(500)) / 1000);
}

constexpr Backoff kInformerBackoff{absl::Milliseconds(30), absl::Seconds(15)};

// The client's transport and dialects are a user's code, and may throw.
class Reflector {
 public:
  Reflector(const InformerOptions& options, CacheFeed& feed)
      : api_(feed.api()), options_(options), feed_(feed), streams_(options.streaming_lists) {}

  absl::Status Run(const Context& ctx) {
    if (simulated_world != nullptr && simulated_world->AgesNextList(api_.kind().gvk.kind)) {
      streams_ = false;
    }
    while (!ctx.done()) {
      KEELSON_RETURN_IF_ERROR(ListUntilDone(ctx));
      KEELSON_RETURN_IF_ERROR(WatchUntilExpired(ctx));
    }
    return absl::OkStatus();
  }

 private:
  struct WatchTry {
    absl::Duration timeout;
    Stopwatch age{SystemClock()};
    std::optional<ObjectWatch> watch;  // Once it is open.
  };

  WatchTry NewTry() const { return {.timeout = Jittered(options_.watch_timeout)}; }

  void Pause(const Context& ctx, RetryPauses& pauses) {
    SleepBeforeRetry(ctx, std::min(pauses.Next(), PatienceLeft())).IgnoreError();
  }

  // Both sorts of list ask for the newest state, since any other could take the cache back in time.
  absl::Status ListUntilDone(const Context& ctx) {
    RetryPauses pauses(kInformerBackoff);
    std::int64_t page_size = options_.page_size;
    while (!ctx.done()) {
      absl::Status listed = Guarded(
          [&] { return streams_ ? StreamOrPage(ctx, page_size) : ListInPages(ctx, page_size); });
      if (listed.ok() || ctx.done()) break;
      const bool has_selector = !options_.labels.empty() || !options_.fields.empty();
      if (IsBadRequest(listed) && has_selector && feed_.version().empty()) return listed;
      KEELSON_RETURN_IF_ERROR(Endure("cannot list", listed, /*routine=*/IsExpired(listed)));
      // The snapshot did not outlast its pages, and the next one might not either.
      if (IsExpired(listed)) page_size = 0;
      Pause(ctx, pauses);
    }
    return absl::OkStatus();
  }

  absl::Status StreamOrPage(const Context& ctx, std::int64_t page_size) {
    WatchTry stream = NewTry();
    absl::Status streamed = Open(ctx, stream, /*initial_events=*/true);
    if (streamed.ok()) {
      streamed = ReadStreamingList(ctx, *stream.watch, feed_);
    } else if (IsOutage(streamed) && !absl::IsDeadlineExceeded(streamed)) {
      return streamed;  // Pages would only add to the load.
    }
    if (streamed.ok()) {
      after_list_ = std::move(stream);
      return streamed;
    }
    stream.watch.reset();
    KEELSON_RETURN_IF_ERROR(ListInPages(ctx, page_size));
    // Servers refuse in many ways. That pages work shows that it was the streaming.
    streams_ = IsFarewell(streamed) || IsExpired(streamed);
    feed_.Log(LogLevel::kDebug, "listed in pages", {"reason", ToStd(streamed.message())});
    return absl::OkStatus();
  }

  absl::Status ListInPages(const Context& ctx, std::int64_t page_size) {
    const ListOptions request{.labels = options_.labels,
                              .fields = options_.fields,
                              .page_size = page_size,
                              .on_unreadable = on_unreadable_};
    feed_.BeginList();
    return api_.ForEachPage(ctx, request, [&](ObjectList<Object> page) -> absl::Status {
      for (Object& item : page.items) {
        KEELSON_RETURN_IF_ERROR(ctx.status());
        feed_.Put(std::move(item));
      }
      if (page.continue_token.empty()) {
        feed_.EndList(std::move(page.resource_version), /*streamed=*/false);
      }
      return absl::OkStatus();
    });
  }

  absl::Status WatchUntilExpired(const Context& ctx) {
    bool last_was_fruitful = true;
    while (!ctx.done()) {
      const std::string from = feed_.version();
      WatchTry current = std::exchange(after_list_, std::nullopt).value_or(NewTry());
      const absl::Status ended = Guarded([&] { return Follow(ctx, current); });
      const absl::Duration lasted = current.age.Elapsed();
      const bool opened = std::exchange(current.watch, std::nullopt).has_value();
      if (ctx.done()) break;
      feed_.metrics().CountWatchRestart();
      const bool fruitful = feed_.version() != from || (opened && lasted >= absl::Seconds(1));
      // One connection that breaks is worth a warning only if the server stays away.
      const bool routine =
          IsExpired(ended) || (opened && IsFarewell(ended) && (fruitful || last_was_fruitful));
      last_was_fruitful = fruitful;
      if (!ended.ok()) KEELSON_RETURN_IF_ERROR(Endure("cannot watch", ended, routine));
      if (fruitful) {
        watch_pauses_.Reset();
      } else {
        Pause(ctx, watch_pauses_);
      }
      const bool ran_its_course = ended.ok() && lasted >= current.timeout;
      if (!ran_its_course && !CanResumeAfter(ctx, ended)) break;
    }
    return absl::OkStatus();
  }

  // Waits for the server to answer again.
  bool CanResumeAfter(const Context& ctx, const absl::Status& ended) {
    if (IsExpired(ended) || IsRefusal(ended)) return false;
    // Any other end could be the same at each try from this version, unless an outage explains it.
    bool explained = ended.ok() || IsOutage(ended);
    const ListOptions request{.labels = options_.labels,
                              .fields = options_.fields,
                              .page_size = 10,
                              .on_unreadable = [](const UnreadableObject&) {}};
    for (RetryPauses pauses(kInformerBackoff); !ctx.done(); pauses.Sleep(ctx).IgnoreError()) {
      const absl::StatusOr<ObjectList<Object>> sample =
          Guarded([&] { return api_.ListPage(ctx.WithTimeout(absl::Seconds(10)), request); });
      if (sample.ok()) return explained && feed_.IsContinuedBy(*sample);
      const absl::Status& error = sample.status();
      if (ctx.done() || !(IsOutage(error) || absl::IsInternal(error))) break;
      feed_.Report("cannot resume a watch", error);
      explained = true;
    }
    return false;
  }

  absl::Status Open(const Context& ctx, WatchTry& attempt, bool initial_events) {
    const WatchOptions request{.labels = options_.labels,
                               .fields = options_.fields,
                               .resource_version = initial_events ? "" : feed_.version(),
                               .bookmarks = true,
                               .timeout = attempt.timeout,
                               .on_unreadable = on_unreadable_,
                               .initial_events = initial_events};
    const absl::Duration patience =
        std::min(api_.client().options().timeout, std::max(attempt.timeout, absl::Seconds(5)));
    KEELSON_ASSIGN_OR_RETURN(attempt.watch, api_.Watch(ctx.WithTimeout(patience), request));
    return absl::OkStatus();
  }

  absl::Status Follow(const Context& ctx, WatchTry& attempt) {
    if (!attempt.watch) KEELSON_RETURN_IF_ERROR(Open(ctx, attempt, /*initial_events=*/false));
    refused_.reset();
    while (!ctx.done()) {
      KEELSON_ASSIGN_OR_RETURN(auto event, attempt.watch->Next(ctx));
      if (!event) break;
      feed_.Take(*std::move(event));
    }
    return absl::OkStatus();
  }

  // Reports a failed request. Fails if refusals have gone on for too long.
  absl::Status Endure(std::string_view what, const absl::Status& error, bool routine) {
    feed_.Report(what, error, routine ? LogLevel::kDebug : LogLevel::kWarning);
    const bool passing = IsOutage(error) || IsExpired(error);
    if (passing || (!feed_.version().empty() && !IsRefusal(error))) {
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

  const ObjectApi& api_;
  const InformerOptions& options_;
  CacheFeed& feed_;
  const std::function<void(const UnreadableObject&)> on_unreadable_ =
      [this](const UnreadableObject& object) { feed_.TakeUnreadable(object); };
  bool streams_;
  // The watch that brought the last list, and goes on with the changes.
  std::optional<WatchTry> after_list_;
  // Outlives a list, so that a server that lists but will not watch is not hammered.
  RetryPauses watch_pauses_{kInformerBackoff};
  // Since the first of the refusals in a row. A list that succeeds does not end them: a watch does.
  std::optional<Stopwatch> refused_;
};

}  // namespace

absl::Status Reflect(const Context& ctx, const InformerOptions& options, CacheFeed& feed) {
  return Reflector(options, feed).Run(ctx);
}

}  // namespace keelson::controller
