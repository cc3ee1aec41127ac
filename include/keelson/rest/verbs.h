// SPDX-License-Identifier: Apache-2.0
//
// What a resource can do, one small interface per verb. A resource derives from those it has, and
// the API server serves and advertises just those; nothing says that it must be stored.
//
// Every verb is called on many threads at once and may block. Objects come in defaulted, of the
// resource's own kind. Errors are those of keelson/meta/errors.h.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "keelson/rest/call.h"
#include "keelson/runtime/kind.h"
#include "keelson/runtime/shared_object.h"
#include "keelson/runtime/wire.h"

namespace keelson::rest {

// The base of every verb.
class Service {
 public:
  virtual ~Service() = default;

  // The kind that the verbs take. Valid as long as the service lives.
  virtual const Kind& kind() const = 0;

  // Of an action (a Creator that is a subresource or has no Getter), and of an Updater whose route
  // has a `body`: true promises that it validates what it is sent, and then runs the FinalCheck.
  // Otherwise the API server runs the body's declared checks and validating admission first.
  virtual bool checks_bodies() const { return false; }
};

class Getter : public virtual Service {
 public:
  virtual absl::StatusOr<SharedObject> Get(const Call& call, const GetOptions& options) = 0;
};

class Lister : public virtual Service {
 public:
  // BadRequest: a field that cannot be selected on, or a malformed token.
  // Expired: the snapshot asked for is gone.
  virtual absl::StatusOr<ListResult> List(const Call& call, const ListOptions& options) = 0;
};

class Creator : public virtual Service {
 public:
  // The reply may be of another kind, such as a Status.
  virtual absl::StatusOr<SharedObject> Create(const Call& call, Object object,
                                              const CreateOptions& options) = 0;
};

// Serves PUT, and with it every kind of PATCH.
class Updater : public virtual Service {
 public:
  virtual absl::StatusOr<UpdateResult> Update(const Call& call, const Mutation& mutate,
                                              const UpdateOptions& options) = 0;
};

class Deleter : public virtual Service {
 public:
  virtual absl::StatusOr<DeleteResult> Delete(const Call& call, const DeleteOptions& options) = 0;
};

class CollectionDeleter : public virtual Service {
 public:
  // Returns the objects that matched. Not atomic: after an error, some may be gone.
  virtual absl::StatusOr<ListResult> DeleteCollection(const Call& call, const ListOptions& which,
                                                      const DeleteOptions& options) = 0;
};

struct Event {
  EventType type;
  SharedObject object;
};

// An open watch, which holds no thread. For one thread at a time; destroy it to stop.
class Watch {
 public:
  struct Batch {
    std::vector<Event> events;
    // Read again without waiting for a wake.
    bool more = false;
    // The resource is no longer served, and nothing follows.
    bool ended = false;
  };

  virtual ~Watch() = default;

  // `wake` is called when Read may have something new: on any thread and perhaps under a lock, so
  // it must only signal. Call this once, before the first Read.
  virtual void Start(std::function<void()> wake) = 0;

  // The next events, about `limit` at most and perhaps none. Does not wait for new ones.
  //
  // Expired: the history that the watch needs is gone. Any error ends the watch.
  virtual absl::StatusOr<Batch> Read(const Context& ctx, std::size_t limit) = 0;

  // A bookmark to resume from, after all that Read has returned. Nothing while the initial events
  // are being sent, or if the resource has no versions.
  virtual std::optional<Event> Bookmark() { return std::nullopt; }
};

class Watcher : public virtual Service {
 public:
  virtual absl::StatusOr<std::unique_ptr<Watch>> OpenWatch(const Call& call,
                                                           const WatchOptions& options) = 0;
};

}  // namespace keelson::rest
