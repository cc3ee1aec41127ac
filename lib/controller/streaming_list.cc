// SPDX-License-Identifier: Apache-2.0
#include "controller/streaming_list.h"

#include <algorithm>
#include <utility>

#include "controller/stopwatch.h"

namespace keelson::controller {
namespace {

// A server that ignores the request sends the same objects, and then nothing, or the changes as
// they come. So a list must keep up a pace: waiting spends patience, and each object earns some.
constexpr absl::Duration kMostPatience = absl::Seconds(2);
constexpr absl::Duration kPatiencePerObject = absl::Milliseconds(10);

bool EndsInitialEvents(const WatchEvent<Object>& event) {
  if (event.type != EventType::kBookmark) return false;
  const ObjectMeta& metadata = event.object.metadata();
  const auto mark = metadata.annotations().find("k8s.io/initial-events-end");
  return mark != metadata.annotations().end() && mark->second == "true" &&
         !metadata.resource_version().empty();
}

}  // namespace

absl::Status ReadStreamingList(const Context& ctx, ObjectWatch& watch, CacheFeed& feed) {
  feed.BeginList();
  for (absl::Duration patience = kMostPatience;;) {
    const Stopwatch waited(SystemClock());
    const Context paced = ctx.WithTimeout(patience);
    auto next = watch.Next(paced);
    if (!next.ok() && paced.done() && !ctx.done()) break;
    KEELSON_ASSIGN_OR_RETURN(auto event, std::move(next));
    if (event && EndsInitialEvents(*event)) {
      feed.EndList(event->object.metadata().resource_version(), /*streamed=*/true);
      return absl::OkStatus();
    }
    if (!event || event->type != EventType::kAdded) break;
    patience = std::min(patience - waited.Elapsed() + kPatiencePerObject, kMostPatience);
    feed.Put(std::move(event->object));
  }
  return absl::UnimplementedError("no bookmark ended the initial events");
}

}  // namespace keelson::controller
