// SPDX-License-Identifier: Apache-2.0
#include "apiserver/verbs/watch.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "apiserver/monitoring/request_metrics.h"
#include "apiserver/replies/failure.h"
#include "apiserver/replies/reply.h"
#include "apiserver/replies/table.h"
#include "apiserver/verbs/options.h"
#include "base/random.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/runtime/wire.h"

namespace keelson::apiserver {
namespace {

// How many events are taken from a watch at once.
constexpr std::size_t kEventBatchSize = 256;

// Turns events into bytes, as the caller asked for them.
class EventWriter {
 public:
  EventWriter(const Exchange& exchange, std::optional<TableWriter> table, bool websocket)
      : endpoint_(exchange.endpoint),
        representation_(exchange.representation),
        table_(std::move(table)),
        websocket_(websocket) {}

  const Endpoint& endpoint() const { return *endpoint_; }
  bool websocket() const { return websocket_; }

  absl::Status Write(rest::Event event, std::string& out) {
    if (table_ && event.type != EventType::kError) {
      KEELSON_ASSIGN_OR_RETURN(const std::string json, table_->Write(event.object));
      return Frame(event.type, json, out);
    }
    const SharedObject shown = Present(*endpoint_, representation_.shape, std::move(event.object));
    KEELSON_ASSIGN_OR_RETURN(const std::string_view bytes, shown.Encode(representation_.format));
    return Frame(event.type, bytes, out);
  }

 private:
  absl::Status Frame(EventType type, std::string_view object, std::string& out) const {
    const std::size_t start = out.size();
    KEELSON_RETURN_IF_ERROR(AppendEvent(out, representation_.format, type, object));
    // A WebSocket message has a length of its own.
    constexpr std::size_t kLengthSize = 4;
    if (websocket_ && representation_.format == Format::kProtobuf) out.erase(start, kLengthSize);
    return absl::OkStatus();
  }

  std::shared_ptr<const Endpoint> endpoint_;
  Representation representation_;
  std::optional<TableWriter> table_;
  bool websocket_;
};

// When a watch sends bookmarks and when it ends, counted from its start.
struct WatchSchedule {
  absl::Duration end;
  absl::Duration bookmark_interval = absl::InfiniteDuration();
  bool last_bookmark = false;
};

WatchSchedule ScheduleWatch(const WatchRequest& request, const ApiServerLimits& limits) {
  WatchSchedule schedule{.end = absl::Seconds(request.timeout_seconds)};
  if (request.timeout_seconds == 0) {
    // Spread out, so that clients that came together do not come back together.
    schedule.end = limits.watch_timeout * (1 + static_cast<double>(RandomBelow(1000)) / 1000);
  }
  if (request.options.bookmarks) {
    schedule.bookmark_interval = limits.bookmark_interval;
    // Kubernetes sends it two seconds before the end, so a shorter watch never has one.
    schedule.last_bookmark = request.timeout_seconds == 0 || request.timeout_seconds > 2;
  }
  return schedule;
}

// Stands for a watch that was too old from the start: clients expect that as an event too.
class ExpiredWatch final : public rest::Watch {
 public:
  explicit ExpiredWatch(absl::Status error) : error_(std::move(error)) {}

  void Start(std::function<void()> /*wake*/) override {}
  absl::StatusOr<Batch> Read(const Context& /*ctx*/, std::size_t /*limit*/) override {
    return error_;
  }

 private:
  const absl::Status error_;
};

class WatchStream final : public http::Stream {
 public:
  WatchStream(EventWriter writer, std::unique_ptr<rest::Watch> watch, const WatchSchedule& schedule,
              Logger logger)
      : writer_(std::move(writer)),
        watch_(std::move(watch)),
        events_sent_(writer_.endpoint().metrics->watch_events()),
        logger_(std::move(logger)),
        schedule_(schedule),
        next_bookmark_(schedule.bookmark_interval) {}

  // The watch is started by the first Read, where a failure can still become an event.
  void Start(std::function<void()> wake) override { wake_ = std::move(wake); }

  Next Read(const Context& ctx, std::string& out) override {
    std::string thrown;
    const absl::StatusOr<Next> next =
        Guarded(KeepThrown{thrown}, [&] { return Advance(ctx, out); });
    if (next.ok()) return *next;
    if (ctx.done()) return {Next::kEnd};
    logger_.Log(IsExpired(next.status()) ? LogLevel::kInfo : LogLevel::kError, "watch failed",
                {{"resource", writer_.endpoint().Name()},
                 {"cause", thrown.empty() ? ToStd(next.status().message()) : thrown}});
    const absl::Status told =
        writer_.Write({EventType::kError, SharedObject(FailureStatus(next.status()))}, out);
    return {told.ok() ? Next::kEnd : Next::kAbort};
  }

 private:
  absl::Duration Age() const { return absl::FromChrono(Context::Now() - start_); }

  absl::StatusOr<Next> Advance(const Context& ctx, std::string& out) {
    if (wake_) watch_->Start(std::exchange(wake_, nullptr));
    if (batch_.events.empty()) KEELSON_RETURN_IF_ERROR(TakeBatch(ctx));
    const std::size_t full = out.size() + (writer_.websocket() ? 1 : kPieceSize);
    const std::size_t first = written_;
    while (written_ < batch_.events.size() && out.size() < full) {
      KEELSON_RETURN_IF_ERROR(writer_.Write(std::move(batch_.events[written_++]), out));
    }
    events_sent_.Add(static_cast<double>(written_ - first));
    if (written_ < batch_.events.size()) {
      // The reads that write the rest may use up a wake, so look again after them.
      batch_.more = true;
      return Next{Next::kMore};
    }
    batch_.events = std::vector<rest::Event>();
    written_ = 0;
    if (batch_.ended) return Next{Next::kEnd};
    if (batch_.more) return Next{Next::kMore};
    const absl::Duration wait = std::min(schedule_.end, next_bookmark_) - Age();
    return Next{Next::kWait, std::max(wait, absl::ZeroDuration())};
  }

  absl::Status TakeBatch(const Context& ctx) {
    KEELSON_ASSIGN_OR_RETURN(batch_, watch_->Read(ctx, kEventBatchSize));
    KEELSON_RETURN_IF_ERROR(PrepareBatch(ctx));
    if (batch_.ended) return absl::OkStatus();
    const absl::Duration age = Age();
    batch_.ended = age >= schedule_.end;
    if (batch_.ended ? schedule_.last_bookmark : age >= next_bookmark_) {
      next_bookmark_ = age + schedule_.bookmark_interval;
      if (auto bookmark = watch_->Bookmark()) batch_.events.push_back(*std::move(bookmark));
    }
    return absl::OkStatus();
  }

  absl::Status PrepareBatch(const Context& ctx) const {
    const Endpoint& endpoint = writer_.endpoint();
    if (!endpoint.converter.is_remote()) return absl::OkStatus();
    std::vector<SharedObject> objects;
    for (const rest::Event& event : batch_.events) objects.push_back(event.object);
    return endpoint.Prepare(ctx, objects, rest::Converter::Overlap::kAwait);
  }

  EventWriter writer_;  // Keeps the service alive, so it must outlive `watch_`.
  const std::unique_ptr<rest::Watch> watch_;
  Counter& events_sent_;
  const Logger logger_;
  const WatchSchedule schedule_;
  const Context::TimePoint start_ = Context::Now();

  std::function<void()> wake_;
  absl::Duration next_bookmark_;
  rest::Watch::Batch batch_;
  std::size_t written_ = 0;  // Of `batch_.events`.
};

absl::StatusOr<std::unique_ptr<rest::Watch>> OpenWatch(const Exchange& exchange,
                                                       const rest::WatchOptions& options) {
  auto watch = exchange.endpoint->watcher->OpenWatch(exchange.call, options);
  if (IsExpired(watch.status())) return std::make_unique<ExpiredWatch>(watch.status());
  if (watch.ok() && *watch == nullptr) return InternalError("the resource answered with no watch");
  return watch;
}

}  // namespace

absl::StatusOr<http::Response> ServeWatch(const Exchange& exchange) {
  KEELSON_ASSIGN_OR_RETURN(const WatchRequest request, ReadWatchRequest(exchange));
  std::optional<TableWriter> table;
  if (exchange.representation.shape == Shape::kTable) {
    KEELSON_ASSIGN_OR_RETURN(table, TableWriter::Create(exchange));
  }
  KEELSON_ASSIGN_OR_RETURN(auto watch, OpenWatch(exchange, request.options));

  const http::Headers& headers = exchange.request.headers;
  const bool websocket =
      headers.HasToken("Connection", "upgrade") && headers.HasToken("Upgrade", "websocket");
  const Format format = exchange.representation.format;
  const bool binary = format == Format::kProtobuf;
  http::Response response;
  response.headers.Add("Content-Type", Cat(MediaType(format), binary ? ";stream=watch" : ""));
  if (websocket) response.websocket = {.binary = binary};
  response.stream = std::make_unique<WatchStream>(
      EventWriter(exchange, std::move(table), websocket), std::move(watch),
      ScheduleWatch(request, exchange.options.limits), exchange.options.logger);
  return response;
}

}  // namespace keelson::apiserver
