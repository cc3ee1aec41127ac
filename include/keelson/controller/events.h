// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "keelson/client/client.h"
#include "keelson/controller/metadata.h"

namespace keelson {

// Writes the Events that `kubectl describe` shows. A repeat of one of the last 4096 raises that
// Event's count, instead of making another. So does the tenth message, and each after it, that one
// object gets for one reason with no pause of ten minutes: those share an Event, which shows the
// last.
//
// An object gets 25 writes of each type at once, and then one every five minutes, on the client's
// clock. Ten more are kept for reasons that it has not had yet. Beyond that a call writes nothing,
// and shows in the count of its Event's next write.
//
// A call blocks for at most two seconds and cannot fail: an Event that cannot be written is logged
// and dropped. A message is cut at 1024 bytes. The Events of a cluster-scoped object go in the
// namespace "default".
//
// A copyable, thread-safe handle; copies share.
class EventRecorder {
 public:
  // `component` is who reports, such as "widget-controller".
  EventRecorder(Client client, std::string component);

  // `reason` is one word in CamelCase.
  template <ApiType T>
  void Normal(const Context& ctx, const T& object, std::string_view reason,
              std::string_view message) const {
    Record(ctx, GvkOf(object), object.metadata(), {"Normal", reason, message});
  }
  template <ApiType T>
  void Warning(const Context& ctx, const T& object, std::string_view reason,
               std::string_view message) const {
    Record(ctx, GvkOf(object), object.metadata(), {"Warning", reason, message});
  }

  struct Report {
    std::string_view type;  // "Normal" or "Warning".
    std::string_view reason;
    std::string_view message;
  };
  // For an object of which only the kind and the metadata are at hand.
  void Record(const Context& ctx, const GroupVersionKind& kind, const ObjectMeta& object,
              const Report& report) const;

 private:
  class State;

  std::shared_ptr<State> state_;
};

}  // namespace keelson
