// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "keelson/apiserver/auth.h"
#include "keelson/base/clock.h"
#include "keelson/http/message.h"

namespace keelson::testing {

// Picks requests. An empty field matches anything.
struct RequestMatch {
  // "get", "list", "watch", "create", "update", "patch", "delete", ... A streaming list, with which
  // an informer starts, is both a list and a watch.
  std::string verb;
  // "pods" is the resource alone, and "pods/status" that subresource.
  std::string resource;
  std::string namespace_;
  // As in the URL, which a create leaves it out of.
  std::string name;
  std::string user;
};

// Which of the matching requests from now on a fault hits.
struct Occurrence {
  int nth = 1;    // The first to hit, counting from 1.
  int times = 1;  // How many in a row.
};

struct RecordedRequest {
  Access access;  // The verb, the path and the resource.
  std::string body;
  int status = 0;  // The HTTP code; 0 until it has been answered.
  // The name that its client was made with. Empty for a request that brought credentials instead.
  std::string user;
  std::string target;  // The path and the query, as on the wire.

  bool IsStreamingList() const;
};

// Records the requests that pass to a server, and injects faults into them. The real handler still
// does all the work. Thread-safe.
class Traffic final : public http::Handler {
 public:
  // `clock` times the delays.
  Traffic(std::shared_ptr<http::Handler> server, std::shared_ptr<Clock> clock);
  ~Traffic() override;

  // In order of arrival. Only the last 100,000 are kept.
  std::vector<RecordedRequest> Requests(const RequestMatch& match = {}) const;
  void ClearRequests();

  // Answers with `error`, such as a ForbiddenError, without troubling the server.
  void Fail(RequestMatch match, absl::Status error, Occurrence when = {});
  // Likewise with 409 Conflict, as if another writer had got there first.
  void Conflict(RequestMatch match, Occurrence when = {});
  // Holds the request back. On a manual clock, that is until the test has advanced it so far.
  void Delay(RequestMatch match, absl::Duration delay, Occurrence when = {});
  // The server acts on the request, but the connection breaks before its answer arrives.
  void LoseReply(RequestMatch match, Occurrence when = {});
  // Forgets the faults that are still to come, and resumes every watch.
  void ClearFaults();

  // Breaks the connections of the open watches.
  void DropWatches(const RequestMatch& match = {});
  // Ends the open watches with 410 Expired, so that their clients must list again.
  void ExpireWatches(const RequestMatch& match = {});
  // Open watches, and those opened later, deliver nothing more until ResumeWatches. What happens
  // meanwhile is not lost, unless they are dropped or expired.
  void PauseWatches(RequestMatch match = {});
  void ResumeWatches();

  // Blocks until at least `count` matching requests have arrived since the record was last cleared.
  // A watch counts once it is open.
  absl::Status AwaitRequests(const Context& ctx, const RequestMatch& match, int count = 1) const;

  http::Response Handle(const Context& ctx, http::Request request) override;
  http::Response Refuse(const http::Request& request, int status, std::string_view why) override;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace keelson::testing
